- id: doctor
  name: self-evolve doctor
  description: Checks CLAUDE.md, AGENTS.md and skills for dead references, drift and what a host never reads.
  entry: self-evolve doctor . --strict
  language: python
  # Moving or deleting any file can leave an instruction pointing at nothing.
  always_run: true
  pass_filenames: false

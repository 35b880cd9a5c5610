from self_evolve.cli.main import main

main()

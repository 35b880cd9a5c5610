"""The correction ledger: lines that an agent logs under `.omp/`, and drafts made from them, in oh-my-copilot's formats.

Start with `count.py`, which turns lines into evidence, then `inbox.py`, which turns draft files into recommendations.
"""

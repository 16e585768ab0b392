"""The tables that bench/cpu.py prints, and the programs that only they use."""

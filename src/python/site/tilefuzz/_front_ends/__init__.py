"""One adapter for each way to write a kernel from Python, besides Triton.

Each makes its library keep PTX and line information, gives its arrays exact bounds, and maps a
finding to the user's line. `adapt` runs once the program has imported the module that
`_adapters.py` names for it.
"""

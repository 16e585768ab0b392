"""What tilefuzz needs of PyTorch. It is imported only after PyTorch itself."""

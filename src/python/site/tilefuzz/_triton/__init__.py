"""What tilefuzz needs of Triton. It is imported only after Triton itself."""

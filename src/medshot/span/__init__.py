"""The span model at run time: encode, score, fit label vectors, save. No PyTorch."""

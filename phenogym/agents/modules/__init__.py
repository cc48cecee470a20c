"""Any PyTorch module as an agent. Only using one imports PyTorch."""

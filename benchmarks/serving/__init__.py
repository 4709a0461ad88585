"""The prediction service beside its peers."""

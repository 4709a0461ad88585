"""One module per command. Each imports heavy libraries only inside its function."""

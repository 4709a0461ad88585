"""The Python twins of the commands. Only names exported by `toeboard` are public."""

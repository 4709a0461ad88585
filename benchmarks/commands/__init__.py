"""Every command, timed beside a baseline commit."""

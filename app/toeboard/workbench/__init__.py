"""The workbench: a local web application over the workflows. It has no analysis of its own."""

"""Cross-validation, the ensemble and the corrected score."""

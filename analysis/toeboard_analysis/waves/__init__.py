"""What changed between two waves of a survey, and whether the champion still holds."""

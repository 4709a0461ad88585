"""The survey report: `findings.analyse` computes it and `sections.compose` presents it."""

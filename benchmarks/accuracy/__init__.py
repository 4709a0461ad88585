"""Accuracy, honesty and cost of the default training, on six real tasks."""

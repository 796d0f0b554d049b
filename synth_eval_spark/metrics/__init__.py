"""Metrics turn summaries into scores, with numpy and scipy. They never see a DataFrame."""

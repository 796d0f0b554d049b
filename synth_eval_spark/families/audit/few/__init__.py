"""The people whom the audit names with confidence, as scores, reasons and a chart."""

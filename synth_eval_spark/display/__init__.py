"""What the report's sections are made with: figures, charts and templates."""

"""Results as people see them: tables, charts and pages."""

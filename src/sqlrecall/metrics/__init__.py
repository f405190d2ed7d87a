"""SQL for the team's metrics, built with no model."""

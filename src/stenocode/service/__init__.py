"""What runs for long or unattended: Prefect's server, the webhook, git hooks and the doctor."""

"""Five tasks for a body with a brain. Their manual page is ``docs/environments/softbot-courses.md``."""

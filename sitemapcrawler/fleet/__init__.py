"""The same crawls on many machines, through Celery."""

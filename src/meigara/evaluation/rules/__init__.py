"""The free `rules` track: the rubric scored from statement figures alone."""

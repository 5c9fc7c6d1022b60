"""Who did what and when: analysis, the Gantt chart, totals and the out-of-hours rule."""

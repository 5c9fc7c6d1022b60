"""What the guard looks for, and what it raises."""

PARTS = ("cabin", "upper_arm", "forearm", "wheelbase", "bucket", "breaker")
MACHINE = "excavator"  # the whole of one: it tells whose parts are whose
# The rows in which a machine's boxes are kept.
ROWS = (*PARTS, MACHINE)
CABIN, UPPER_ARM, FOREARM, WHEELBASE, BUCKET, BREAKER, WHOLE = range(len(ROWS))
POSTURES = ("crouching", "worker_upright")
LABELS = (*PARTS, MACHINE, *POSTURES, "earth_rod")
FAMILIES = ((*PARTS, MACHINE), ("earth_rod", *POSTURES))  # classes that can share pixels

# Each kind of alert, and the class without which it cannot be raised.
KINDS = {
    "digging": "forearm",
    "breaking": "breaker",
    "crouching": "crouching",
    "earth_rod": "earth_rod",
    "machine_in_zone": "forearm",
}
ACTIVITIES = ("digging", "breaking")  # the kinds that are also work to show on the chart

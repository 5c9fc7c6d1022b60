from tests.conftest import _common, rendered, room  # noqa: F401

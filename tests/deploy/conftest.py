from tests.http.conftest import ann, serve  # noqa: F401
from tests.postgres import either_database  # noqa: F401

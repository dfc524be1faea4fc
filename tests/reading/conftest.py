import pytest

from tests.reading.completions import serving


@pytest.fixture
async def model():
    async with serving() as model:
        yield model

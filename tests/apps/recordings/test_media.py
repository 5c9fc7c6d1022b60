import io

import numpy as np
import pytest
import soundfile

from tests import sounds
from tests.apps.cast import MONDAY_9AM, body, ts


@pytest.mark.parametrize("route", ["file", "sound"])
def test_any_byte_range_is_that_part_of_the_whole(acme, route):
    path = f"{acme.api}recordings/{acme.upload()['id']}/{route}/"
    whole = body(acme.owner.get(path))
    for asked, part in {
        "0-": whole,
        "3-20": whole[3:21],
        "41-700000": whole[41:700001],
        "45-": whole[45:],
        "-7": whole[-7:],
    }.items():
        response = acme.owner.get(path, headers={"Range": f"bytes={asked}"})
        assert (response.status_code, body(response)) == (206, part)
        assert response["Content-Range"].endswith(f"/{len(whole)}")
    assert acme.owner.get(path, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_a_stretch_plays_the_very_samples_of_that_time_across_pieces(acme):
    samples = sounds.site(duration_s=130)
    recording, start = acme.upload(sounds.wav(samples))["id"], ts(MONDAY_9AM)
    query = {"start": start + 120, "end": start + 126}
    response = acme.owner.get(f"{acme.api}recordings/{recording}/sound/", query)
    played, rate = soundfile.read(io.BytesIO(body(response)))
    np.testing.assert_allclose(played, samples[120 * rate : 126 * rate], atol=1e-4)


def test_an_upload_is_only_ever_a_download(acme):
    recording = acme.upload(b"<script>alert(1)</script>", name='a"\r\nX: y.html')["id"]
    response = acme.owner.get(f"{acme.api}recordings/{recording}/file/")
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"] == r'attachment; filename="a\" X: y.html"'

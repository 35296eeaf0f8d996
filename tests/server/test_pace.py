from stenocode.server.pace import Pace


def test_the_backbone_rests_while_it_is_overtaken_and_longer_each_time():
    pace = Pace()
    for overtaken in (True, False, True, False, True, False):
        pace.ran(0, overtaken)
    assert pace.allows_backbone(0)
    for now_ms, rest_ms in ((0, 8_000), (9_000, 16_000), (100_000, 8_000)):
        for _ in range(4):
            pace.ran(now_ms, True)
        assert [pace.allows_backbone(now_ms + rest_ms + late) for late in (-1, 0)] == [False, True]

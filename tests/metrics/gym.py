"""A gym small enough to work each answer out by eye."""

import sqlrecall

SCRIPT = """
CREATE TABLE club (id INTEGER PRIMARY KEY, club_nm TEXT, city TEXT);
CREATE TABLE mbr (
    id INTEGER PRIMARY KEY, full_nm TEXT, tier TEXT, is_test INTEGER, crt_dt DATE,
    home_club INTEGER REFERENCES club (id)
);
CREATE TABLE bkg (
    id INTEGER PRIMARY KEY, mbr_id INTEGER REFERENCES mbr (id), stat INTEGER, chnl TEXT,
    fee_cents INTEGER, wait_sec INTEGER, bkg_dt INTEGER, attend_dt DATE
);
CREATE TABLE transfer (
    id INTEGER PRIMARY KEY, from_club INTEGER REFERENCES club (id),
    to_club INTEGER REFERENCES club (id), made_on DATE
);
CREATE TABLE coach (id INTEGER PRIMARY KEY, name TEXT, sport TEXT, left_on DATE);
INSERT INTO club VALUES (1, 'Harbour', 'Oslo'), (2, 'Hilltop', 'Lima');
INSERT INTO mbr VALUES
    (1, 'Ana Lind', 'G', 0, '2024-02-01', 1),
    (2, 'Bo Holm', 'S', 0, '2025-03-01', 2),
    (3, 'Cy Berg', 'G', 0, '2025-06-01', 2),
    (4, 'Probe', 'G', 1, '2025-01-01', 1);
INSERT INTO bkg VALUES
    (1, 1, 2, 'web', 1000, 60, 20240510, '2024-05-11'),
    (2, 1, 2, 'app', 2000, 120, 20250110, '2025-02-01'),
    (3, 2, 2, 'web', 4000, 180, 20250215, '2025-02-16'),
    (4, 3, 1, 'web', 8000, 240, 20250520, NULL),
    (5, 3, 9, 'app', 16000, 300, 20250521, NULL),
    (6, 4, 2, 'web', 32000, 900, 20250522, '2025-05-23'),
    (7, 2, 3, 'app', 500, 600, 20250601, '2025-06-02');
INSERT INTO transfer VALUES
    (1, 1, 2, '2025-01-01'),
    (2, 1, 2, '2025-02-01'),
    (3, 2, 1, '2025-03-01');
INSERT INTO coach VALUES
    (1, 'Di', 'Judo', NULL),
    (2, 'Ed', 'Judo', '2024-01-01'),
    (3, 'Flo', 'Yoga', NULL);
"""
REAL = "FROM bkg JOIN mbr ON mbr.id = bkg.mbr_id WHERE"
NOTES = [
    ("metric", "revenue, takings, 收入", f"SELECT SUM(fee_cents) / 100.0 {REAL} stat IN (1, 2)"),
    ("metric", "bookings, 预约数", f"SELECT COUNT(*) {REAL} is_test = 0"),
    ("metric", "average wait", f"SELECT AVG(wait_sec) / 60.0 {REAL} is_test = 0"),
    ("filter", "mbr", "is_test = 0"),
    ("labels", "bkg.stat", "1 = booked; 2 = attended; 3 = refunded; 9 = cancelled, 已取消"),
    ("labels", "mbr.tier", "G = gold, 金卡; S = silver, 银卡"),
    ("name", "mbr", "member, 会员"),
    ("name", "bkg", "booking, 预约"),
    ("name", "coach", "coach"),
    ("name", "transfer", "transfer"),
    ("term", "online", "web or app"),
    ("term", "regular", "A member who came in each of the last six weeks."),
]


def open_gym(path, notes=NOTES, **settings):
    settings = {"model": "none", "today": "2025-06-15", "fiscal_year_start": 4} | settings
    gym = sqlrecall.connect(path, library=":memory:", **settings)
    for kind, subject, text in notes:
        gym.notes.add(kind, subject, text, **({"time": "bkg.bkg_dt"} if kind == "metric" else {}))
    return gym

-- An invented freight forwarder. Money is in dollars, and times kept as text are Brisbane's.
BEGIN;
-- Three seeded pseudo-random numbers for each row number, so that a row's draws never change.
CREATE TEMP TABLE dice (i INTEGER PRIMARY KEY, a, b, c);
WITH RECURSIVE n(i) AS (
  SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8 * (julianday('now') - julianday('2023-12-01'))
), x AS (SELECT i, (i * 48271 + 8812043) % 2147483647 AS x FROM n),
y AS (SELECT i, x * x % 2147483647 AS y FROM x)
INSERT INTO dice SELECT i, y * y % 2147483647, (y + 101) * (y + 7919) % 2147483647 * 16807 % 2147483647,
  (y * y % 2147483647 + 13) * y % 2147483647 FROM y;

CREATE TABLE loc (locode TEXT PRIMARY KEY, loc_nm TEXT, ctry TEXT, rgn TEXT);
INSERT INTO loc VALUES ('CNSHA', 'Shanghai', 'China', 'North Asia'), ('CNNGB', 'Ningbo', 'China', 'North Asia'),
  ('KRPUS', 'Busan', 'South Korea', 'North Asia'), ('SGSIN', 'Singapore', 'Singapore', 'Southeast Asia'),
  ('VNSGN', 'Ho Chi Minh City', 'Vietnam', 'Southeast Asia'), ('DEHAM', 'Hamburg', 'Germany', 'Europe'),
  ('NLRTM', 'Rotterdam', 'Netherlands', 'Europe'), ('USLAX', 'Los Angeles', 'United States', 'Americas'),
  ('NZAKL', 'Auckland', 'New Zealand', 'Oceania'), ('AUBNE', 'Brisbane', 'Australia', 'Oceania'),
  ('AUSYD', 'Sydney', 'Australia', 'Oceania'), ('AUMEL', 'Melbourne', 'Australia', 'Oceania');

CREATE TABLE carr_mst (carr_id INTEGER PRIMARY KEY, carr_nm TEXT);
INSERT INTO carr_mst VALUES (1, 'Bluefin Line'), (2, 'Coral Star'), (3, 'Meridian Marine'), (4, 'Tern Navigation'),
  (5, 'Halyard Lines'), (6, 'Kestrel Cargo'), (7, 'Skybridge'), (8, 'Altair Wings');

CREATE TABLE usr (usr_id INTEGER PRIMARY KEY, disp_nm TEXT, desk TEXT);
INSERT INTO usr VALUES (1, 'Priya Raman', 'Key Accounts'), (2, 'Tom Hallett', 'Key Accounts'), (3, 'Mei Tan', 'Field'),
  (4, 'Jack Doyle', 'Field'), (5, 'Sofia Marino', 'Field'), (6, 'Noah Birch', 'Inside'), (7, 'Aroha Kerr', 'Inside');

CREATE TABLE party (pty_id INTEGER PRIMARY KEY, PtyName TEXT, vert TEXT, tier_cd TEXT, am_usr INTEGER,
  onboard_dt TEXT, cr_limit REAL, terms_days INTEGER, demo_ind TEXT);
INSERT INTO party SELECT * FROM (SELECT i,
  json_extract('["Wattle","Ironbark","Redgum","Banksia","Jarrah","Mulga","Karri","Saltbush","Boab","Quandong","Myrtle","Acacia","Mallee"]', '$[' || (i % 13) || ']')
    || ' ' || json_extract('["Trading","Supply","Holdings","Brothers","Group","Industries","Works","Partners","Direct","Wholesale","Brands","Pacific","Depot","Labs","Goods","Collective","Co"]', '$[' || (i % 17) || ']'),
  json_extract('["Retail","Mining","Agriculture","Pharma","Automotive","Retail"]', '$[' || (a % 6) || ']'),
  substr('ABBCCC', b % 6 + 1, 1), 1 + c % 7, date('2022-10-01', (i * 11 + a / 10 % 10) || ' days') AS day,
  (1 + b / 10 % 40) * 5000, 15 * (1 + c / 10 % 4), CASE WHEN i % 19 = 7 THEN 'Y' ELSE 'N' END
FROM dice WHERE i <= 221) WHERE day <= date('now', '+10 hours');

CREATE TABLE job_hdr (job_id INTEGER PRIMARY KEY, cust INTEGER, pol TEXT, pod TEXT, carr INTEGER, mode_cd TEXT, sts TEXT,
  inco TEXT, bkd_epoch INTEGER, etd_ymd INTEGER, eta TEXT, ata TEXT, chg_wt REAL, sell_amt REAL, buy_amt REAL,
  dg_flag INTEGER, void_ind INTEGER);
WITH drawn AS (
  SELECT *, 1704031200 + (i - 1) * 14400 + a % 14400 AS at, substr('FFFFFLLAAA', b % 10 + 1, 1) AS mode,
    (SELECT locode FROM loc WHERE rowid = 1 + min(c % 12, c / 12 % 9)) AS abroad,
    (SELECT locode FROM loc WHERE rowid = 10 + c / 1000 % 3) AS home, b / 10 % 10 < 7 AS inbound FROM dice
), planned AS (
  SELECT *, date(at + 36000, 'unixepoch', (2 + a / 100 % 9) || ' days') AS etd,
    CASE mode WHEN 'A' THEN 2 ELSE 14 + b / 100 % 20 END AS days, max(0, c / 10000 % 24 - 16) AS late,
    (CASE mode WHEN 'F' THEN 320000 ELSE 60000 END + a / 1000 % 500000) / 100.0 AS sell FROM drawn WHERE at <= unixepoch()
), moved AS (
  SELECT *, date(etd, (days + late) || ' days') AS arrival, b / 10000 % 14 = 0 AS cancelled, date('now', '+10 hours') AS today FROM planned
)
INSERT INTO job_hdr SELECT i, 1 + a / 7 % min(221, 40 + i / 67), iif(inbound, abroad, home), iif(inbound, home, abroad),
  iif(mode = 'A', 6 + c / 7 % 3, 1 + c / 7 % 5), mode,
  CASE WHEN cancelled THEN 'CXL' WHEN arrival <= today THEN 'DLV' WHEN etd <= today THEN 'INT' ELSE 'BKD' END,
  json_extract('["FOB","FOB","CIF","EXW","DDP"]', '$[' || (b / 1000000 % 5) || ']'), at, CAST(strftime('%Y%m%d', etd) AS INTEGER),
  date(etd, days || ' days'), CASE WHEN NOT cancelled AND arrival <= today THEN arrival END,
  (500 + c / 100 % iif(mode = 'F', 400000, 30000)) / 10.0, sell, round(sell * (66 + b / 1000 % 38) / 100, 2),
  c / 1000000 % 15 = 0, a / 1000000 % 35 = 0 FROM moved;
CREATE TABLE job_hdr_old AS SELECT * FROM job_hdr WHERE job_id <= 400;

CREATE TABLE job_cntr (cntr_id INTEGER PRIMARY KEY, job_id INTEGER, eq_typ TEXT, teu INTEGER);
INSERT INTO job_cntr (job_id, eq_typ, teu)
SELECT job_id, json_extract('["20GP","40GP","40HC","40HC","40RF"]', '$[' || (a / 11 / (k * 5 + 1) % 5) || ']'),
  1 + (a / 11 / (k * 5 + 1) % 5 > 0)
FROM job_hdr JOIN dice ON i = job_id JOIN (SELECT 0 AS k UNION SELECT 1 UNION SELECT 2 UNION SELECT 3) ON k <= c / 13 % 4
WHERE mode_cd = 'F';
CREATE INDEX job_cntr_job ON job_cntr (job_id);

CREATE TABLE clm (clm_id INTEGER PRIMARY KEY, job_ref INTEGER, lodged TEXT, rsn TEXT, clm_amt REAL, clm_sts INTEGER);
INSERT INTO clm (job_ref, lodged, rsn, clm_amt, clm_sts) SELECT * FROM (
  SELECT job_id, datetime(ata, (30000 + b % 900000) || ' seconds') AS at,
    json_extract('["Damage","Damage","Shortage","Water ingress","Theft"]', '$[' || (c / 41 % 5) || ']'),
    (20000 + a / 43 % 800000) / 100.0, 1 + b / 47 % 3
  FROM job_hdr JOIN dice ON i = job_id JOIN party ON pty_id = cust
  WHERE a / 53 % 11 = 0 AND void_ind = 0 AND demo_ind = 'N') WHERE at <= datetime('now', '+10 hours');

-- These two hold the present state alone.
CREATE TABLE ar_open (item_id INTEGER PRIMARY KEY, debtor INTEGER, bal REAL, age_bkt TEXT, disputed TEXT);
INSERT INTO ar_open SELECT i, 1 + b / 59 % 120, (30000 + c / 61 % 1200000) / 100.0,
  json_extract('["CUR","CUR","CUR","D30","D30","D60","D90"]', '$[' || (a / 67 % 7) || ']'), iif(a / 71 % 9 = 0, 'Y', 'N')
FROM dice WHERE i <= 420;
CREATE TABLE whs_soh (lot_id INTEGER PRIMARY KEY, owner_pty INTEGER, whs TEXT, plt_qty INTEGER, bonded INTEGER);
INSERT INTO whs_soh SELECT i, 1 + c / 73 % 60, json_extract('["Eagle Farm","Botany","Laverton"]', '$[' || (b / 79 % 3) || ']'),
  1 + a / 83 % 48, b / 89 % 4 = 0 FROM dice WHERE i <= 260;
COMMIT;

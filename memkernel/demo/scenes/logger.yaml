# Work on the logger's software, with a coding agent.

- days_ago: 114
  session: first logger
  source: coding-agent
  agent: wren
  script:
  - Priya: We need a small service that samples two pressure sensors and survives losing power at any moment. Where would you start?
  - assistant: With the write path. If each batch is flushed and renamed into place, a power cut costs one batch and never a file.
  - Priya: Good. Sample every ten seconds, and store one-minute means. Waves are noise to us.
  - decision: The logger samples every ten seconds and stores one-minute means.
    why: Averaging removes the waves.
    name: sampling
  - assistant: Local time or UTC for the timestamps? Local time repeats an hour when the clocks go back.
  - Priya: UTC everywhere. And metres, the harbour won't look at anything in feet.
  - constraint: Every timestamp in the logger is in UTC.
    name: utc
  - constraint: Heights are reported in metres above chart datum.
    name: metres
  - assistant: Done. It writes one CSV file a day for now, which you can read with anything.
  - decision: Readings are stored as CSV.
    key: storage format
  - Priya: That was a big diff. Next time, give me pieces that I can review over one coffee.
  - preference: Priya prefers small pull requests, with one change in each.
    scope: global
    name: small_changes

- days_ago: 101
  session: libtide
  source: coding-agent
  agent: wren
  script:
  - Priya: The tests pass on my laptop and fail on the build machine with a missing shared library. Can you see why?
  - assistant: It's libtide, which computes the forecast. Your laptop has it installed system-wide, and a clean checkout doesn't.
  - fact: The forecast comes from libtide.
    name: libtide
  - assistant: I added a vendor target that builds it into the tree. Run that once, and the checks pass.
  - pitfall: If libtide is missing, run `make vendor` before `make check`.
    name: vendor
  - Priya: Why not fetch the newest release each time?
  - assistant: Version 3.3 flips the sign of one shallow-water term. In an estuary that moves high water by a quarter of an hour.
  - decision: libtide is pinned to version 3.2.
    why: Version 3.3 has a sign error that shifts high water.
    key: libtide version
    name: pinned
  - Priya: Nasty. Put in a test against the printed tide table, so that we notice if it happens again.
  - assistant: Added, with a month of published high waters. It fails on 3.3 and passes on 3.2.
  - fact: One test checks libtide against a month of the printed tide table.

- days_ago: 88
  session: full card
  source: coding-agent
  agent: wren
  script:
  - Priya: The SD card is at ninety percent already. I thought we had room for years.
  - assistant: Mei asked to keep the raw samples as well, and as text they take 40 MB a day with the diagnostics.
  - Priya: She does need them. What are the options?
  - assistant: Gzip would be the smallest change. Parquet is smaller still, keeps the types, and DuckDB can query it where it lies.
  - Priya: Parquet, then. Mei lives in DuckDB anyway.
  - decision: Readings are stored as Parquet.
    key: storage format
    correct: true
    why: CSV filled the SD card in under a month.
    name: parquet
  - assistant: One risk. A Parquet file is unreadable until its footer is written, so I close a file every hour.
  - pitfall: A Parquet file that loses power before its footer is written cannot be read.
    name: footer
  - fact: The logger closes a Parquet file every hour.
  - Priya: And the old files?
  - assistant: I can convert them, but I'd compare row counts before deleting anything. The SD card now has room for fourteen months.
  - fact: The SD card holds fourteen months of Parquet.
    name: card
  - Priya: Never delete raw readings, even after converting. Move them to the archive.
  - constraint: Raw readings are never deleted, only moved to the archive.
    name: keep_raw

- days_ago: 77
  session: uploads
  source: coding-agent
  agent: wren
  script:
  - Kenji: The data plan ran out with a week of the month left. What is the modem sending?
  - assistant: After any dropped connection it starts the whole day again. At high water that can happen twenty times.
  - pitfall: Restarting a failed upload from the beginning used up the modem's data plan.
    name: data_plan
  - Kenji: Can it pick up where it stopped?
  - assistant: Yes. It now keeps a cursor, and sends only the rows that the server hasn't acknowledged.
  - decision: The modem resumes each upload from the last row that the server acknowledged.
  - Kenji: How often does it call in?
  - assistant: Every fifteen minutes, or every minute while the water is well over the forecast. That comes to about 90 MB a month.
  - fact: The modem uploads every fifteen minutes, and every minute during a surge.
    name: uploads
  - Kenji: To try it against staging, use https://uploader:kelp-forest-77@staging.example.org/ingest
  - fact: The staging server takes uploads at https://uploader:kelp-forest-77@staging.example.org/ingest
  - assistant: That worked. Since the password has been pasted into a chat, it would be wise to change it.

- days_ago: 66
  session: clock drift
  source: coding-agent
  agent: wren
  scope: host:jetty-pi
  script:
  - Priya: I'm logged in to the box on the jetty. Why does it have a file dated 1970?
  - assistant: The Raspberry Pi has no clock of its own. After the battery went flat it booted, found no signal, and started from zero.
  - pitfall: The Raspberry Pi wakes up in 1970 if it boots with no signal.
    name: epoch
  - Priya: Tomas fitted a GPS hat last week. Can we take the time from that?
  - assistant: Yes, through chrony. I've also made the logger wait for a fix before it writes anything.
  - fact: The Raspberry Pi sets its clock from GPS, through chrony.
    name: gps
  - Priya: While you're there, what happens if the process hangs?
  - assistant: Nothing did. Now the hardware watchdog reboots the board after five minutes without a sample.
  - fact: A watchdog reboots the Raspberry Pi after five minutes without a sample.
    name: watchdog
  - Priya: Don't ever run a system upgrade on this thing over the air. If it doesn't come back, someone has to drive out.
  - constraint: The Raspberry Pi gets system upgrades only while someone is standing beside it.
    name: no_upgrades

- days_ago: 54
  session: releases
  source: coding-agent
  agent: wren
  script:
  - Priya: Write down how we release. At the moment it's all in my head.
  - assistant: Tag it, let it run for a day on the bench rig, then push it to the jetty. Is there a time that you avoid?
  - procedure: A release runs for a day on the bench rig before it goes to the jetty.
    name: bench
  - Priya: Anywhere near high water. A restart loses two minutes, and those are the two that everyone cares about.
  - constraint: No release goes out within two hours of high water.
    name: release_window
  - assistant: And going back? I can keep the previous version beside the new one, and switch with a link.
  - Priya: Do that. If no reading turns up in ten minutes it should switch back by itself.
  - procedure: A release rolls itself back if no reading arrives within ten minutes.
    name: rollback
  - assistant: What is the bench rig, exactly? I'd like to describe it.
  - Priya: A spare sensor in a drainpipe, with an aquarium pump making a tide every twenty minutes. Kenji built it.
  - fact: Kenji built the bench rig from a drainpipe and an aquarium pump.
    name: rig

- days_ago: 33
  session: spikes
  source: coding-agent
  agent: wren
  script:
  - Mei: There are little spikes in G4 four times a day, always at the same times. Could you filter them out?
  - assistant: They line up with the ferry timetable to the minute. It's real water, pushed by the bow thruster.
  - fact: The ferry's bow thruster causes four spikes a day in Gauge G4.
    name: spikes
  - Mei: Ha. Then don't remove them, flag them. I want to decide at analysis time.
  - decision: Doubtful readings get a quality flag, and their values are left as measured.
    name: flags
  - assistant: I've used 1 for good, 3 for suspect and 4 for bad. The ferry gets a 3.
  - fact: A quality flag of 1 means good, 3 means suspect and 4 means bad.
  - Mei: And please show me a plot when you claim something. I don't trust a summary statistic on its own.
  - preference: Mei wants a plot with every claim about the data.
    scope: global
    name: plots
  - assistant: Here is one week, with the sailings marked. Twenty-seven of the twenty-eight have a spike, and the other was cancelled.

- days_ago: 9
  session: dated offsets
  source: coding-agent
  agent: wren
  script:
  - Priya: The offset is one number in the config. After the trawler it has to depend on the date.
  - assistant: I'll make it a table, where each row has a gauge, a start time and a value. A reading takes the last row before it.
  - decision: Gauge offsets live in a dated table, and are applied when readings are queried.
    why: The Morwenna showed that an offset can change without anyone knowing.
    name: offset_table
  - Priya: Apply it on the way out, in the DuckDB view. The files stay raw.
  - assistant: That's written, and the tests pass. I haven't reprocessed the eighteen bad days yet.
  - Priya: Leave that until Mei has checked the step against G4. Write a handoff, I have to go.
  - status: Both gauges are logging. G7 reads high [[$offset]], and a dated table of offsets is written but not released.
  - checkpoint: Correct the readings since the trawler strike
    decisions: [Offsets are applied in the DuckDB view, Raw files are not rewritten]
    open_tasks: [Reprocess the eighteen bad days, Reissue the monthly summary]
    next_action: Ask Mei to check the step against G4
  - handoff: The dated table of offsets is written and tested. Nothing has been reprocessed yet.
    next_actions: [Ask Mei to check the step against G4, Reprocess the eighteen bad days, Run the release on the bench rig]

- days_ago: 2
  session: reprocessing
  source: coding-agent
  agent: wren
  script:
  - Mei: I've checked the step. It's 7.1 cm, at 23:40 on the night of the collision. Go ahead.
  - assistant: Reprocessed. The two gauges now agree to within a centimetre across the whole gap.
  - event: The readings of Gauge G7 since the Morwenna strike have been reprocessed.
    name: reprocessed
  - journal: Mei confirmed the step, and the eighteen bad days are reprocessed.
  - Mei: Does Grafana show the corrected numbers?
  - assistant: Not yet. It reads the raw table directly, so it is still seven centimetres out. Kenji has to point it at the view.
  - pitfall: Grafana reads the raw table, so it misses corrections made in the DuckDB view.
    name: grafana_raw
  - journal: Grafana still reads the raw table. Kenji has to point it at the view.

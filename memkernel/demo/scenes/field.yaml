# The team's chat about the gauges on the jetty.

- days_ago: 118
  session: site visit
  source: team-chat
  script:
  - Ines: The permit came through. We can put both gauges on the jetty at Skerrow, and Odalys will lend us a key to the gate.
  - fact: The Harbour Office granted a permit for two gauges on the Skerrow jetty.
  - Tomas: I walked it this morning. The north piling is sound, but the south one has a crack above the waterline.
  - Priya: Is there a socket anywhere out there?
  - Tomas: Nothing. The nearest mains is at the fish market, two hundred metres back.
  - constraint: The jetty has no mains supply, so the logger runs on solar power.
    name: no_mains
  - Mei: For the paper I need one gauge in the channel and one in the lee. Does that work with those two pilings?
  - Tomas: It does. G7 goes on the north piling facing the channel, and G4 on the south, clamped below the crack.
  - fact: Gauge G7 is bolted to the north piling, facing the channel.
    name: g7_place
  - fact: Gauge G4 is clamped to the south piling, below the crack.
    name: g4_place
  - Ines: Odalys had one condition. Nobody works out there alone, and everyone wears a life jacket.
  - constraint: The Harbour Office forbids working alone on the jetty, or without a life jacket.
    name: never_alone
  - Kenji: Does the project have a name yet? I have to call the dashboard something.
  - Mei: Lanternfish. It sits in the dark and blinks.

- days_ago: 109
  session: installation
  source: team-chat
  script:
  - Tomas: Both gauges are in and wet. It took us until the tide turned, mostly because of one seized bolt.
  - event: Tomas and Kenji installed Gauge G7 and Gauge G4.
  - Kenji: I am never holding a ladder in that wind again.
  - Priya: First readings have arrived. G7 is a steady 4 cm above the tide staff, and G4 is spot on.
  - fact: Gauge G7 reads 4 cm high.
    key: G7 offset
    name: old_offset
  - fact: Gauge G4 agrees with the tide staff.
    key: G4 offset
  - Mei: Can we move it down, or do we live with it?
  - Tomas: The bracket has no more travel. Subtract it in software and leave the hardware alone.
  - decision: Gauge offsets are corrected in software, and the brackets stay where they are.
    why: The bracket on the north piling has no more travel.
    name: offsets_in_software
  - Ines: Where did you leave the tools?
  - Tomas: In the boat shed, with the ladder.
  - fact: The ladder and the tools are kept in the boat shed.
  - Tomas: The padlock code is 4471. Give it a thump, it sticks.
  - fact: The padlock code for the boat shed is 4471.

- days_ago: 96
  session: flat battery
  source: team-chat
  script:
  - Kenji: Nothing from the jetty since three this morning. Is anyone near it?
  - Tomas: On my way. I bet it's the battery, we have had fog for a week and a half.
  - Tomas: Yes, flat. And the solar panel is white with gull droppings, which can't have helped.
  - pitfall: Gull droppings on the solar panel can halve the charge that reaches the battery.
    name: gulls
  - Priya: The log says it ran eleven days from full with next to no sun. The modem is what gives up first.
  - fact: The battery lasts eleven days without sun.
    key: battery endurance
    name: old_endurance
  - pitfall: The modem browns out before the logger does when the battery is low.
  - Ines: Would a second panel fix it, or a bigger battery?
  - Priya: A bigger battery. Two panels in fog make twice nothing.
  - decision: We will fit a larger battery before adding a second solar panel.
    why: Another panel adds nothing in fog.
    name: bigger_battery
  - Tomas: I'll put spikes on the frame too. They won't like that.
  - procedure: Wipe the solar panel with fresh water on every visit to the jetty.

- days_ago: 83
  session: barnacles
  source: team-chat
  script:
  - Mei: G4 is lagging G7 by about twenty minutes, and the peaks look sanded off. That isn't the sea.
  - Tomas: Sounds like the inlet of the stilling well is closing up. Barnacles love that side.
  - pitfall: When Gauge G4 lags and its peaks flatten, barnacles have blocked the stilling well.
    name: lag
  - Tomas: Confirmed. The hole was down to the width of a pencil.
  - Ines: Can we paint it with something?
  - Tomas: Not with antifouling, the oyster beds are right there and the permit rules it out. Copper tape is allowed.
  - constraint: Antifouling paint is banned on the jetty because of the oyster beds.
    name: no_paint
  - decision: Each stilling well gets copper tape around its inlet to keep barnacles off.
    name: copper
  - Mei: How often will you need to scrape?
  - Tomas: Every other spring tide should do. It's the only time I can reach the inlet without swimming.
  - procedure: Tomas scrapes the barnacles off at every second spring tide.
    name: scraping
  - Mei: I'll mark those nine days as suspect rather than delete them.

- days_ago: 72
  session: alerts
  source: team-chat
  script:
  - Kenji: The Grafana board is up. One panel for each gauge, one for the battery, and one for the gap from the forecast.
  - fact: Kenji looks after the Grafana dashboards.
    name: kenji_grafana
  - Ines: Odalys asked whether we could warn her about surges. What would you trigger on?
  - Mei: Forty centimetres over the forecast. Less than that and a stiff onshore wind will set it off.
  - fact: The surge alert fires at 40 cm above the forecast.
    key: surge threshold
  - Kenji: And silence? The modem drops out at the top of big tides, when the ferry sits between us and the mast.
  - fact: The modem loses its signal when the ferry is moored at high water.
    name: ferry
  - Priya: It always comes back within two hours, so page at three.
  - decision: Grafana pages whoever is on call once the modem has been silent for three hours.
    name: silence
  - Kenji: I'll take the pager to begin with. Text me, though. I sleep through app notifications.
  - fact: Kenji is on call for the surge alert.
    key: on call
  - preference: Kenji wants alerts by text message, never by app notification.
    name: by_text

- days_ago: 61
  session: the storm
  source: team-chat
  script:
  - Kenji: Surge alert, a real one. 62 cm over and still climbing.
  - Ines: I've rung Odalys. She is closing the slipway and moving the dinghies.
  - Mei: It peaked at 88 cm, just after two. That's the highest here since the ledgers began.
  - event: Storm Brannoch raised a surge of 88 cm, the highest on record at Skerrow.
    name: storm
  - Tomas: G4 has gone quiet. Nobody is going out to look until this drops.
  - Tomas: Been out now. Water got into the junction box through the cable gland. The sensor itself is fine.
  - event: Gauge G4 lost two days of readings when Storm Brannoch flooded its junction box.
    name: g4_gap
  - pitfall: A cable gland that points upward lets spray into the junction box.
  - Priya: G7 logged right through, every sample. I'm a bit proud.
  - Ines: Odalys says the warning gave them fifty minutes, and no boats were lost. She'd like it earlier still.
  - Mei: Then drop to 30 cm and put up with a false alarm or two.
  - decision: The surge alert fires at 30 cm above the forecast.
    key: surge threshold
    correct: true
    why: The Harbour Office wants more warning, and accepts some false alarms.
    name: threshold

- days_ago: 47
  session: new battery
  source: team-chat
  script:
  - Tomas: The big battery is on. It weighs as much as a sheep and I'd like that minuted.
  - Priya: Noted. By my sums it gives us twenty-six dark days.
  - fact: The battery lasts twenty-six days without sun.
    key: battery endurance
    correct: true
    name: endurance
  - Tomas: One catch. It's lithium, so it mustn't take a charge below freezing.
  - constraint: The lithium battery must not be charged below 0 °C.
    name: freezing
  - Priya: The charge controller has a temperature probe. Did you plug it in?
  - Tomas: Taped to the side of the case. I also turned both cable glands to face down.
  - event: Tomas turned the cable gland on each junction box to face downward.
  - Kenji: What happens to the old one?
  - Tomas: It lives in the van as a spare, next to the extra pressure sensor.
  - fact: Tomas keeps the spare pressure sensor and the old battery in the van.
    name: spares
  - Kenji: I'm away for a while from next week, so Priya has the pager.
  - fact: Priya is on call for the surge alert.
    key: on call
    correct: true
    name: on_call

- days_ago: 20
  session: the trawler
  source: team-chat
  script:
  - Mei: Something's off. The difference between the two gauges jumped overnight, eighteen days ago, and it has stayed there.
  - Tomas: I asked around. The Morwenna clipped the north piling that night, coming in with no steering. Nobody thought to tell us.
  - event: The trawler Morwenna struck the north piling and knocked Gauge G7 down its bracket.
    true_days_ago: 38
    name: trawler
  - Tomas: I've levelled it against the tide staff. It's 11 cm high now, and must have been since the knock.
  - fact: Gauge G7 reads 11 cm high.
    key: G7 offset
    correct: true
    true_days_ago: 38
    name: offset
  - Ines: So the monthly summary that we sent to the Harbour Office was wrong?
  - Mei: By seven centimetres, for its last stretch. We were still subtracting four.
  - event: The last monthly summary for the Harbour Office overstated high water by 7 cm.
    name: wrong_summary
  - Priya: The raw values are untouched, so I can redo it. I'll make the offset a table with dates.
  - Ines: I'll tell Odalys myself. And let's compare the gauges every week, so that it can't hide this long again.
  - procedure: Mei compares Gauge G7 with Gauge G4 every week, and reports any step over 2 cm.
    name: weekly_check

- days_ago: 6
  session: third gauge
  source: team-chat
  script:
  - Ines: Good news from the Coastal Trust. There is money for a third gauge, upriver at Heron Bridge.
  - fact: The Coastal Trust will pay for a third gauge at Heron Bridge.
    name: third_gauge
  - Tomas: It dries out to mud there at low water. A pressure sensor would silt up in a month.
  - Priya: Radar, then? It hangs under the deck and never touches the water.
  - decision: The gauge at Heron Bridge will use a radar sensor.
    why: A pressure sensor would silt up in the mud.
    name: radar
  - Kenji: I checked the coverage on my way home. One bar on the bridge, none under it.
  - fact: There is no mobile signal under Heron Bridge, so the aerial must go on the parapet.
  - Mei: Who owns the bridge?
  - Ines: County Highways. We can't drill so much as one hole until they agree in writing.
  - constraint: Nothing may be fixed to Heron Bridge without written consent from County Highways.
    name: consent
  - Tomas: I'll measure up from the bank in the meantime.

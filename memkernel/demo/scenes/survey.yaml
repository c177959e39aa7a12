# The paper that the readings are for. It is a project of its own.

- days_ago: 105
  session: planning the paper
  source: meeting-notes
  scope: project:example.org/estuary-survey
  script:
  - Mei: The question is simple. Has dredging the channel made the tide bigger at the top of the estuary?
  - fact: The Estuary Survey asks whether dredging has increased the tidal range upriver.
    name: survey_question
  - Ines: And what do we compare with? We've only just started measuring.
  - Mei: The Skerrow Museum has the harbour ledgers. Someone wrote down every high water from 1931 to 1974.
  - fact: The Skerrow Museum holds ledgers of every high water from 1931 to 1974.
    name: ledgers
  - Ines: Will they let them out of the building?
  - Mei: No, but Dr Okafor says we can photograph them in the reading room, as long as there's no flash.
  - constraint: Dr Okafor allows the ledgers to be photographed in the reading room, without flash.
    name: no_flash
  - Ines: The Coastal Trust pays for this one, remember. They insist that everything is open.
  - constraint: The Coastal Trust requires the Estuary Survey to publish its data under an open licence.
    name: open_data
  - Mei: Suits me. I'll be first author, and I'd like Tomas on it for the levelling.
  - fact: Mei is first author of the Estuary Survey, with Tomas credited for the levelling.

- days_ago: 80
  session: the ledgers
  source: meeting-notes
  scope: project:example.org/estuary-survey
  script:
  - Mei: Eleven hundred pages photographed. My back may never recover.
  - Priya: Any luck with handwriting recognition?
  - Mei: It reads sevens as ones, which is fatal here. We'll type them, twice, and compare.
  - decision: The ledgers are typed twice by hand, and the two copies compared.
    why: Handwriting recognition confuses sevens with ones.
    name: typed_twice
  - Tomas: What are they measured from? It won't be today's datum.
  - Mei: Feet and inches above the sill of the Old Dock, which was filled in decades ago.
  - pitfall: The ledgers give feet above the sill of the Old Dock, not metres above chart datum.
    name: sill
  - Tomas: There's a bench mark cut into the Custom House. If the old surveys mention it, I can tie the two together.
  - Mei: Also, 1940 to 1945 is missing. The harbour master had other things on his mind.
  - fact: The ledgers have no entries from 1940 to 1945.
    name: ledger_gap

- days_ago: 57
  session: levelling
  source: meeting-notes
  scope: project:example.org/estuary-survey
  script:
  - Tomas: I ran the level from the Custom House to the jetty and back. It closed to three millimetres.
  - event: Tomas levelled from the Custom House bench mark to the tide staff, closing to 3 mm.
  - Mei: Beautiful. So where was the sill?
  - Tomas: 0.42 metres above chart datum, if the 1928 drawing is right.
  - fact: The sill of the Old Dock was 0.42 m above chart datum.
    key: sill height
    name: sill_height
  - Ines: How much do we trust the drawing?
  - Mei: Dr Okafor found a second one by a different engineer, and they agree to the half inch.
  - fact: Dr Okafor found two independent drawings of the Old Dock, which agree.
  - Tomas: The Custom House could have sunk, of course. It's built on silt.
  - Mei: Then that goes in the error budget. I'll allow two centimetres.
  - decision: The Estuary Survey allows 2 cm for subsidence of the Custom House.
    name: subsidence

- days_ago: 27
  session: first results
  source: meeting-notes
  scope: project:example.org/estuary-survey
  script:
  - Mei: First result, and don't quote me. High water arrives about eighteen minutes earlier than it did in the fifties.
  - fact: High water at Skerrow comes about eighteen minutes earlier than in the ledgers.
    name: earlier
  - Ines: And the height?
  - Mei: Too soon to say. I need a full year to separate it from the weather.
  - constraint: The Estuary Survey needs a full year of readings before it claims a change in range.
    name: full_year
  - Kenji: Should the storm stay in? It's a huge outlier.
  - Mei: Out of the harmonic fit, but it gets its own figure. It's the best thing we've recorded.
  - decision: Storm Brannoch is left out of the harmonic fit, and shown in a figure of its own.
    name: storm_figure
  - Ines: The Coastal Trust wants an interim report either way. Ten pages, for trustees rather than oceanographers.
  - preference: The Coastal Trust likes reports of ten pages at most, in plain language.
    name: ten_pages
  - Mei: I'll lead with the boats that didn't sink.

- days_ago: 13
  session: where to publish
  source: meeting-notes
  scope: project:example.org/estuary-survey
  script:
  - Ines: Have you thought about where the data will live once the grant ends?
  - Mei: Zenodo. It gives us a DOI, and it doesn't depend on any of us paying a bill.
  - decision: The Estuary Survey will deposit its data with Zenodo.
    name: deposit
  - Priya: With the photographs?
  - Mei: Only the typed numbers. The Skerrow Museum keeps the rights to the images, and wants a credit.
  - constraint: The Skerrow Museum keeps the rights to photographs of the ledgers.
    name: rights
  - Tomas: How far has the typing got?
  - Mei: Up to 1962. The two copies differ on about one line in two hundred, and it's nearly always a smudge.
  - fact: The ledgers have been typed as far as 1962.
    key: typing progress
    name: typed_to

# Errands, money and people, with an agent that does the ordering. These apply everywhere.

- days_ago: 116
  session: suppliers
  source: office-agent
  agent: quill
  scope: global
  script:
  - Ines: You'll be doing our ordering, so a few ground rules. Anything over 500 pounds comes to me first.
  - constraint: Ines approves every purchase over £500.
    name: approval
  - assistant: Understood. Do you have suppliers that you like?
  - Ines: Norvik Marine for panels, cable and anything that has to survive salt. They give us a research discount.
  - fact: Norvik Marine gives the team a research discount of 15 percent.
    name: discount
  - procedure: Order batteries from Norvik Marine.
    name: old_supplier
  - assistant: Their site quotes three weeks for solar panels. Shall I allow for that?
  - fact: Norvik Marine needs three weeks to deliver a solar panel.
    name: lead_time
  - Ines: Yes. And put the grant number on everything, or the Coastal Trust won't pay it back.
  - procedure: Every invoice must carry the grant number, or the Coastal Trust will not refund it.
    name: grant_number
  - assistant: Where should parcels go?
  - Ines: To the Harbour Office. There's always someone in, and it's next to the jetty.
  - fact: Parcels are delivered to the Harbour Office.
    key: delivery point

- days_ago: 99
  session: the harbour
  source: office-agent
  agent: quill
  scope: global
  script:
  - Ines: I've e-mailed Odalys twice about the gate key and heard nothing.
  - assistant: Her signature says that she is on the water most mornings. Would you like me to put a call in your diary?
  - Ines: I rang and she answered at once. So that's the trick. She runs the whole harbour with one assistant.
  - fact: Odalys Brandt runs the Harbour Office.
    name: odalys
  - preference: Odalys Brandt prefers a phone call to e-mail.
    name: phone_her
  - assistant: Did she ask for anything in return?
  - Ines: A one-page summary every month, and a calibration sheet each quarter that she signs for the insurers.
  - procedure: The Harbour Office gets a one-page summary every month.
    name: monthly
  - procedure: Odalys Brandt signs a calibration sheet each quarter, for the harbour's insurers.
    name: sheet
  - Ines: They lock up at four, by the way. Tomas found that out from the wrong side of the gate.
  - fact: The Harbour Office locks the jetty gate at 16:00.
    name: gate

- days_ago: 91
  session: team lunch
  source: office-agent
  agent: quill
  scope: global
  script:
  - Kenji: Can you find somewhere for the five of us to have lunch? Walking distance from the harbour.
  - assistant: There's the Net Loft, which is mostly shellfish, and a Lebanese place called Cedar. Any dietary needs?
  - Kenji: Priya's vegetarian. And Mei is properly allergic to shellfish, she carries a pen.
  - preference: Priya is vegetarian.
  - constraint: Mei is allergic to shellfish.
    name: allergy
  - assistant: Cedar it is. They have a table at half past twelve.
  - Kenji: Make it one o'clock. Ines teaches in the mornings and can never get away before noon.
  - preference: Ines teaches in the mornings, so meetings with her go in the afternoon.
    name: afternoons
  - Kenji: That was very good. Put it down as our usual.
  - preference: Cedar is the team's usual place for lunch.
    name: lunch

- days_ago: 69
  session: the van
  source: office-agent
  agent: quill
  scope: global
  script:
  - Tomas: I need the van for the next spring tide. Who do I ask?
  - assistant: Fleet Services, with three days' notice. Only you and Kenji are on the insurance.
  - procedure: Book the van through Fleet Services, at least three days ahead.
    name: van
  - constraint: Only Tomas and Kenji are insured to drive the van.
    name: drivers
  - Tomas: Is that the tall one? It doesn't fit under the barrier at the fish market.
  - pitfall: The van is too tall for the barrier at the fish market car park.
  - assistant: It is. The Harbour Office has two visitor bays with no barrier, and I've reserved one.
  - Tomas: Thanks. When you send me things, keep them short. I'm usually reading with wet gloves on.
  - preference: Tomas wants short messages, because he reads them in the field.
    name: short_messages
  - Tomas: And the life jackets are due a service. They need it every year, Norvik does it.
  - procedure: Norvik Marine services the life jackets once a year.

- days_ago: 51
  session: a swollen cell
  source: office-agent
  agent: quill
  scope: global
  script:
  - Tomas: The pack that Norvik sent has a swollen cell. That's the second one. I'm not putting it on a wooden jetty.
  - event: Two packs from Norvik Marine arrived with a swollen cell.
  - assistant: I've asked them for a refund. Brightwell Cells has the same size in stock, with a test certificate for each pack.
  - Ines: Go with Brightwell from now on, for anything that holds a charge. Norvik can keep the rest.
  - decision: Brightwell Cells has replaced Norvik for all our battery orders.
    why: Two of Norvik's packs arrived swollen.
    name: new_supplier
  - assistant: It comes to 640 pounds, so it needs your approval. They deliver in two days.
  - Ines: Approved.
  - fact: Brightwell Cells delivers in two days, with a test certificate for each pack.
  - assistant: The courier won't leave lithium at a public counter. May I send it to the workshop?
  - Ines: Send everything there from now on. Odalys is tired of climbing over our boxes.
  - fact: Parcels are delivered to the workshop.
    key: delivery point
    correct: true
    name: parcels

- days_ago: 24
  session: the budget
  source: office-agent
  agent: quill
  scope: global
  script:
  - Ines: How much is left for hardware?
  - assistant: 2,150 pounds, now that the refund from Norvik Marine has come in.
  - fact: The hardware budget has £2,150 left.
    key: hardware budget
    name: budget
  - Ines: Can I move some of the travel money across? We've hardly been anywhere.
  - assistant: Up to a tenth of it without asking. More than that needs a letter from Farida Haddad, your grant officer.
  - fact: Farida Haddad is the team's grant officer at the Coastal Trust.
    name: officer
  - constraint: Moving over a tenth of a budget line needs a letter from Farida Haddad.
    name: virement
  - Ines: She mentioned a visit. She'd like to see a gauge with her own eyes.
  - assistant: I'll offer her a low tide in daylight, so that there's something to see.
  - fact: Farida Haddad wants to visit the jetty at low tide.
  - Ines: And the open day for the maritime festival, did we say yes?
  - assistant: You did. The Skerrow Museum is giving you a table, and Kenji is bringing the bench rig.
  - event: The Skerrow Museum offered the team a table at the maritime festival.
    name: festival

"""The quadruped of Clune, Stanley, Pennock and Ofria (2011), with faulty joints."""

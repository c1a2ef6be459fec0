"""In March 2031 the 10th is a Monday. The 24th and 25th, a Monday and a Tuesday, are holidays here."""

import unittest
from datetime import date, datetime

from desk import Desk, MoveError


def march(moment):
    return datetime.fromisoformat(f"2031-03-{moment}")


class DeskTest(unittest.TestCase):
    def setUp(self):
        self.desk = Desk([date(2031, 3, 24), date(2031, 3, 25)])

    def ticket(self, priority, created, *moves):
        """The ticket after its moves, which are to waiting and to open in turn."""
        ticket = self.desk.create("No sound", priority, march(created))
        for turn, moment in enumerate(moves):
            ticket = self.desk.set_status(ticket["id"], ("waiting", "open")[turn % 2], march(moment))
        return ticket


class Deadlines(DeskTest):
    def assert_due(self, due, priority, created, *moves):
        found = self.ticket(priority, created, *moves)["due"]
        story = f"{priority}, created on the {created}" + (f", waiting and open in turn at {moves}" if moves else "")
        self.assertEqual(found, march(due), story)

    def test_each_priority_has_its_allowance(self):
        self.assert_due("10T12:20", "urgent", "10T10:20")
        self.assert_due("11T10:20", "normal", "10T10:20")
        self.assert_due("13T10:20", "low", "10T10:20")

    def test_time_outside_business_hours_does_not_count(self):
        self.assert_due("10T11:00", "urgent", "10T06:45")
        self.assert_due("11T11:00", "urgent", "10T17:00")
        self.assert_due("11T11:00", "urgent", "10T22:10")
        self.assert_due("11T10:59", "urgent", "10T16:59")

    def test_an_allowance_can_run_out_at_closing_time(self):
        self.assert_due("10T17:00", "urgent", "10T15:00")
        self.assert_due("14T17:00", "low", "12T08:00")

    def test_weekends_do_not_count(self):
        self.assert_due("17T10:00", "urgent", "14T16:00")
        self.assert_due("17T11:00", "urgent", "15T12:00")

    def test_holidays_do_not_count(self):
        self.assert_due("26T10:00", "urgent", "21T16:00")
        self.assert_due("26T11:00", "urgent", "24T12:00")

    def test_waiting_does_not_count(self):
        self.assert_due("12T14:15", "urgent", "10T09:00", "10T09:45", "12T13:00")

    def test_every_open_period_counts(self):
        self.assert_due("13T14:00", "normal", "10T16:00", "11T10:00", "12T09:00", "12T11:00", "13T10:00")

    def test_moves_outside_business_hours(self):
        self.assert_due("17T10:00", "urgent", "10T16:00", "10T20:00", "15T10:00")
        self.assert_due("10T11:00", "urgent", "10T06:00", "10T07:00", "10T08:00")
        self.assert_due("27T16:00", "normal", "21T16:00", "25T12:00", "27T09:00")

    def test_a_missed_deadline_stays_where_it_was(self):
        self.assert_due("10T11:00", "urgent", "10T09:00", "10T15:00", "12T09:00")

    def test_a_deadline_reached_just_as_waiting_began_stays_too(self):
        self.assert_due("10T11:00", "urgent", "10T09:00", "10T11:00", "12T09:00")

    def test_a_new_priority_counts_from_the_creation(self):
        self.ticket("normal", "10T09:00", "10T12:00", "11T09:00")
        self.assertEqual(self.desk.set_priority(1, "urgent")["due"], march("10T11:00"), "once it is urgent")
        self.assertEqual(self.desk.set_priority(1, "low")["due"], march("13T14:00"), "once it is low")


class Tickets(DeskTest):
    def test_a_new_ticket(self):
        due = {"id": 1, "subject": "No sound", "priority": "urgent", "status": "open", "version": 1}
        due["due"] = march("10T11:00")
        self.assertEqual(self.ticket("urgent", "10T09:00"), due)
        self.assertEqual(self.desk.get(1), due)

    def test_a_refused_ticket_uses_no_id(self):
        for subject, priority in [("", "low"), ("No sound", "soon")]:
            with self.assertRaises(ValueError, msg=f"create({subject!r}, {priority!r}, ...)"):
                self.desk.create(subject, priority, march("10T09:00"))
        self.assertEqual([self.ticket("low", "10T09:00")["id"] for _ in range(2)], [1, 2])

    def test_changes_raise_the_version_and_only_open_tickets_are_due(self):
        ticket = self.ticket("low", "10T09:00")
        ticket |= {"status": "waiting", "due": None, "version": 2}
        self.assertEqual(self.desk.set_status(1, "waiting", march("10T09:00")), ticket)
        ticket |= {"priority": "urgent", "version": 3}
        self.assertEqual(self.desk.set_priority(1, "urgent"), ticket)
        ticket |= {"status": "closed", "version": 4}
        self.assertEqual(self.desk.set_status(1, "closed", march("10T09:00")), ticket)
        self.assertEqual(self.desk.get(1), ticket)

    def test_an_unknown_id_is_found_first(self):
        self.assertRaises(KeyError, self.desk.get, 1)
        with self.assertRaises(KeyError, msg="set_status"):
            self.desk.set_status(1, "lost", march("10T09:00"))
        with self.assertRaises(KeyError, msg="set_priority"):
            self.desk.set_priority(1, "soon")

    def test_a_move_cannot_go_back_in_time(self):
        self.ticket("low", "10T09:00")
        with self.assertRaises(ValueError, msg="before the creation"):
            self.desk.set_status(1, "waiting", march("10T08:59"))
        waiting = self.desk.set_status(1, "waiting", march("10T12:00"))
        for status in ("open", "waiting"):
            with self.assertRaises(ValueError, msg=f"to {status}, before the last change"):
                self.desk.set_status(1, status, march("10T11:59"))
        self.assertEqual(self.desk.get(1), waiting)

    def test_refused_changes_change_nothing(self):
        ticket = self.ticket("low", "10T09:00")
        with self.assertRaises(ValueError, msg="an unknown status"):
            self.desk.set_status(1, "lost", march("12T09:00"))
        with self.assertRaises(ValueError, msg="an unknown priority"):
            self.desk.set_priority(1, "soon")
        with self.assertRaises(MoveError, msg="the same status"):
            self.desk.set_status(1, "open", march("12T09:00"))
        with self.assertRaises(MoveError, msg="the same priority"):
            self.desk.set_priority(1, "low")
        self.assertEqual(self.desk.get(1), ticket)
        self.assertEqual(self.desk.set_status(1, "waiting", march("11T09:00"))["version"], 2)

    def test_a_closed_ticket_stays_as_it_is(self):
        self.ticket("low", "10T09:00")
        self.desk.set_status(1, "closed", march("10T10:00"))
        for status, error in [("open", MoveError), ("waiting", MoveError), ("lost", ValueError)]:
            with self.assertRaises(error, msg=f"from closed to {status}"):
                self.desk.set_status(1, status, march("10T11:00"))
        for priority, error in [("urgent", MoveError), ("soon", ValueError)]:
            with self.assertRaises(error, msg=f"the priority {priority} for a closed ticket"):
                self.desk.set_priority(1, priority)

    def test_the_queue_has_open_tickets_by_deadline_and_id(self):
        self.assertEqual(self.desk.queue(), [])
        late = self.ticket("low", "10T09:00")
        tied = [self.ticket("urgent", "11T10:00"), self.ticket("normal", "10T12:00")]
        early = self.ticket("urgent", "10T13:00")
        self.ticket("urgent", "10T09:00", "10T10:00")
        self.desk.set_status(self.ticket("urgent", "10T09:00")["id"], "closed", march("10T10:00"))
        self.assertEqual(self.desk.queue(), [early, *tied, late])

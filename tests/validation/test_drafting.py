import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.validation.builders import AGREEMENT, as_prediction_reads, drafted, drafted_column, picks
from toeboard_core.codebook import parse_codebook
from toeboard_core.errors import DataError
from toeboard_validation.loading import load

PEOPLE = ["Zed Quorn", "Ilsa Varga", "Obi Nwosu", "Tariq Haddad", "Mei Oda", "Bo Lind"]
TRADES = ["Mason", "Roofer", "Welder"]


@pytest.mark.parametrize(
    "levels",
    [
        AGREEMENT,
        ["Strongly disagree", "Somewhat disagree", "Neither agree nor disagree", "Somewhat agree"],
        ["Disagree strongly", "Disagree a little", "Agree a little", "Agree strongly"],
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["Never", "Monthly", "Weekly", "Daily"],
        ["Very dissatisfied", "Dissatisfied", "Satisfied", "Very satisfied"],
        ["Very unsafe", "Unsafe", "Neutral", "Safe", "Very safe"],
        ["Not at all important", "Slightly important", "Very important", "Extremely important"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["1 - Never", "2", "3", "4", "5 - Always"],
        ["Under 18", "18-24", "25-34", "65+"],
        ["Less than 6 months", "6-12 months", "1-2 years", "3-10 years", "More than 10 years"],
        ["None", "Once", "2-3 times", "4 or more"],
        ["Under $50,000", "$50,000 to $250,000", "$1,000,000 to $5,000,000"],
    ],
    ids=lambda levels: levels[0],
)
def test_wordings_and_bands_are_put_in_order(levels):
    column = drafted_column(picks(levels))
    assert (column.type, list(map(str, column.levels))) == ("ordinal", levels)


@pytest.mark.parametrize(
    "levels",
    [
        ["Site 1", "Site 2", "Site 3"],
        ["Amputation, Crushing", "Bruising, Contusion", "Burn"],
        ["No", "No, but nearly", "Yes", "Yes, twice"],
        ["Rural, large", "Rural, small", "Urban, large", "Urban, small"],
        ["Gloves", "N/A", "NA", "None"],
    ],
    ids=lambda levels: levels[0],
)
def test_plain_categories_stay_whole(levels):
    column = drafted_column(picks(levels))
    assert (column.type, list(column.levels), column.missing) == ("nominal", levels, ())


@pytest.mark.parametrize(
    ("answers", "code"),
    [
        ([1, 2, 3, 4, 5], -99),
        ([1, 2, 3, 4, 5], 9),
        ([1, 2, 3, 4, 5], "NA"),
        ([1, 2], 99),
        (list(range(18, 66)), 999),
        ([-1.5, 0.2, 2.5], -99),
        (TRADES, "?"),
        (TRADES, "[]"),
        (TRADES, -99),
        (AGREEMENT, 999),
        (AGREEMENT, "Don't know"),
    ],
)
def test_missing_codes_are_proposed(answers, code):
    column = drafted_column(picks(answers) + [code] * 4 + [" "])
    assert column.missing == (code,)
    assert code not in column.levels


@pytest.mark.parametrize(
    "answers", [range(60, 101), [-2, -1, 0, 1, 2], [-1, 1], [0, 1, 2, 9], range(-9, 30)]
)
def test_real_values_are_not_taken_for_missing_codes(answers):
    assert drafted_column(list(answers) * 5).missing == ()


@pytest.mark.parametrize(
    ("header", "answers"),
    [
        ("Name", PEOPLE),
        ("What is your name? (optional)", ["Zed", "Ilsa", "Obi"]),
        ("Supervisor", ["Zed", "Ilsa", "Obi"]),
        ("Who is your foreman?", PEOPLE),
        ("Reported by", PEOPLE),
        ("worker_name", PEOPLE),
        ("Where do you work?", ["Quorn's crew", "Varga's gang", "Day shift"]),
        ("Q6", ["Zed", "Ilsa", "Kwame", "Obi"]),
        ("Which lead do you work under?", ["Tadhg", "Oisin", "Kwame", "Bartek", "Ionut"]),
        ("Q7", ["John Quorn", "Maria Varga", "Obi Nwosu"]),
        ("Q8", [f"w{n}@example.org" for n in range(6)]),
        ("Q9", [f"+44 7700 9001{n:02}" for n in range(6)]),
        ("Phone", [7700900100 + n for n in range(6)]),
        ("Postcode", ["AB1 2CD", "EF3 4GH", "IJ5 6KL"]),
        ("City", [f"{letter}ton" for letter in "ABCDEFGHIJKLMNOP"]),
        ("Date", range(45_000, 45_100)),
        ("lat", [51.501, 52.402, 53.303]),
        ("Where", ["51.5012, -0.1419", "52.4000, -1.5000"]),
        ("Submitted", ["2024-03-01 10:00", "2024-03-02 11:30"]),
        ("Date of birth", [31000, 32000, 33000]),
        ("Any other comments?", ["Zed never wears a hat", "The hoist is broken"]),
        ("Q10", [f"I saw thing number {n} fall" for n in range(900)]),
        ("Ticket", [f"TK-{n:05}" for n in range(9000)]),
        ("Employee number", range(100, 9000)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_private_columns_leave_no_value(header, answers):
    draft = drafted(pd.DataFrame({header: picks(list(answers)), "q": picks(AGREEMENT)}))
    column = draft.codebook.columns[header]
    assert column.private or not column.holds_answers
    assert not any(str(answer) in draft.text + str(draft.notes) for answer in answers)


@pytest.mark.parametrize(
    ("header", "answers"),
    [
        ("I know the location of the first-aid kit", ["Yes", "No"]),
        ("What best describes your location?", ["Rural", "Suburban", "Urban"]),
        ("I know my safety officer's name", AGREEMENT),
        ("Name the main hazard on your site", ["Dust", "Falls", "Noise"]),
        ("Shift", ["Alpha", "Bravo", "Charlie", "Delta"]),
        ("Office", ["Sydney", "Adelaide", "Darwin", "Perth"]),
        ("Worker nationality", ["India", "China", "Nepal", "Bangladesh"]),
        ("Worker age group", ["Young", "Adult", "Elder"]),
        ("Q15", ["Alta", "Media", "Baja"]),
        ("Training", ["A. Toolbox", "B. Classroom"]),
        ("Built for", ["Smith Ltd", "St James", "Canary Wharf"]),
        ("State", ["Georgia", "Virginia", "Texas"]),
        ("Time of day", ["Morning", "Afternoon", "Night"]),
        ("Time in the trade", range(40)),
        ("Do you use your phone", ["Never", "Often", "Always"]),
        ("Supervisor", [1, 2, 3, 4, 5]),
        ("Managers address concerns", [1, 2, 3, 4, 5]),
        ("Who do you report hazards to?", ["Site Manager", "Safety Officer", "Nobody"]),
        ("Worker type", ["Direct Hire", "Agency Temp"]),
        ("Caused by", ["Falling Object", "Moving Vehicle"]),
        ("My manager welcomes comments", ["Unsafe", "Safe", "Very safe"]),
        ("Email or phone: how should we warn you?", ["Email", "Phone", "Radio"]),
        ("Annual income", range(100_000, 119_000)),
        ("Body mass index", range(17, 45)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_questions_that_only_mention_such_things_are_kept(header, answers):
    column = drafted_column(picks(list(answers)), header)
    assert (column.holds_answers, column.private) == (True, False)


def test_write_ins_stay_out_of_the_codebook():
    written = ["ask Zed Quorn", "zed@example.org", "zed@example.org"]
    column = drafted_column(picks(TRADES) + written)
    assert (list(column.levels), column.open) == (TRADES, True)
    column = drafted_column(
        [*picks(["Hat", "Vest", "Hat, Vest"]), "Hat, Zed's old boots"],
        "PPE (select all that apply)",
    )
    assert (column.type, column.levels, column.open) == ("multi", ("Hat", "Vest"), True)


def test_write_ins_stay_out_of_a_tiny_files_codebook_too():
    column = drafted_column([*picks(TRADES, 30), "Zed Quorn", "ask the new foreman"])
    assert (list(column.levels), column.open) == (TRADES, True)


def test_a_rare_class_of_the_target_is_kept():
    frame = pd.DataFrame({"harm": [*picks(["cut", "sprain"]), "fatal"]})
    assert drafted(frame, "harm").codebook.columns["harm"].levels == ("cut", "fatal", "sprain")


def test_joined_codes_are_a_multi_select_and_decimal_commas_are_not():
    assert drafted_column(picks(["1", "2", "3", "1,2", "2,3", "1,2,3"])).type == "multi"
    assert drafted_column(picks(["1", "2", "5", "1,5", "2,5", "7,5"])).type == "numeric"


def test_a_point_that_nobody_chose_is_borrowed_from_like_questions():
    frame = pd.DataFrame({"a": picks(AGREEMENT), "b": picks(AGREEMENT[2:], seed=1)})
    assert list(drafted(frame).codebook.columns["b"].levels) == AGREEMENT


@pytest.mark.parametrize(("sites", "role_for_folds"), [("ABCDEF", "group"), ("AB", "feature")])
def test_two_sites_are_groups_for_a_test_but_folds_need_five(sites, role_for_folds):
    frame = pd.DataFrame({"Site": picks([f"Yard {letter}" for letter in sites])})
    assert load(frame).for_training().codebook.columns["Site"].role == role_for_folds
    assert load(frame).for_analysis().codebook.columns["Site"].role == "group"


def test_the_order_of_the_rows_changes_nothing():
    frame = pd.DataFrame(
        {"y": picks(["Nonfatal", "Fatal"]), "x": picks([*TRADES, "mason"], seed=1)}
    )
    assert drafted(frame, "y").text == drafted(frame[::-1], "y").text
    assert drafted(frame, "y").codebook.columns["y"].levels == ("Nonfatal", "Fatal")


@pytest.mark.parametrize(
    ("target", "message"),
    [("same", "only one value"), ("empty", "is empty"), ("Name", "names"), ("sane", 'mean "same"')],
)
def test_an_unfit_target_is_refused_with_its_cause(target, message):
    with pytest.raises(DataError, match=message):
        drafted(pd.DataFrame({"same": "no", "empty": np.nan, "Name": picks(PEOPLE)}), target)


words = st.sampled_from(
    [
        *AGREEMENT,
        *TRADES,
        "",
        "N/A",
        "?",
        "-99",
        "1",
        "2.0",
        "007",
        "1,5",
        "(other)",
        "=1",
        'a"b',
        "x;y",
        "1-2",
        "True",
    ]
)


@given(
    st.text(min_size=1, max_size=10).filter(str.strip),
    st.lists(words | st.text(max_size=4), min_size=1, max_size=30),
)
def test_any_draft_loads_and_accepts_its_own_file(header, answers):
    frame = pd.DataFrame({header: answers, "anchor": picks(["no", "yes"], len(answers))})
    book = parse_codebook(drafted(frame).text)
    assert list(as_prediction_reads(frame, book)[1]) == []


@pytest.mark.parametrize(
    ("header", "answers"),
    [
        ("Q3", PEOPLE),
        ("", PEOPLE),
        ("Signed off", ["Z. Quorn", "Varga, I", "O. Nwosu"]),
        ("Q3", [7700900123, 7700900456, 7700900789]),
        ("Q3", ["138 0013 8000", "139 0013 9000"]),
        ("Q3", ["06 39 98 12 34", "06 39 98 56 78"]),
        ("Q3", ["5550 0123", "5550 0456"]),
    ],
)
def test_repeated_names_and_phones_are_not_written_whatever_the_header(header, answers):
    draft = drafted(pd.DataFrame({header: picks(answers)}))
    assert not draft.codebook.features
    assert not any(str(answer) in draft.text for answer in answers)


@pytest.mark.parametrize(
    "answers",
    [
        ["Steel Fixer", "Crane Operator", "Site Manager"],
        ["Struck By", "Caught Between", "Fall From Height"],
        ["Strongly Agree", "Strongly Disagree"],
        ["Mason", "Carpenter", "Roofer"],
        ["Red", "Amber", "Green"],
        ["April", "May", "June"],
        ["Maurer", "Zimmerer", "Maler"],
        [12_000_000, 35_500_000, 90_000_000],
        ["11 12 13", "11 14 15", "12 13 14"],
    ],
)
def test_categories_and_sums_under_a_bare_header_stay_features(answers):
    column = drafted_column(picks(answers), "Q3")
    assert (column.role, column.private) == ("feature", False)


@pytest.mark.parametrize(
    ("written", "read"),
    [(["12%", "7,5 %", "100%"], [0.12, 0.075, 1]), (["12%", "30", "5%"], [12, 30, 5])],
)
def test_percentages_are_numbers(written, read):
    frame = pd.DataFrame({"Overtime": written})
    values, bad = as_prediction_reads(frame, drafted(frame).codebook)
    assert (values["Overtime"].tolist(), list(bad)) == (pytest.approx(read), [])


def test_a_percentage_is_questioned_where_its_scale_is_in_doubt():
    shares, numbers = (pd.DataFrame({"Overtime": x}) for x in (["12%", "30%"], [12.5, 30]))
    for trained, later, cause in ((shares, numbers, "range"), (numbers, shares, "percentage")):
        _, bad = as_prediction_reads(later, drafted(trained).codebook)
        assert [cause in one.error.cause for one in bad] == [True, True]


@pytest.mark.parametrize("slip", ["about 50", "#DIV/0!"])
def test_one_slip_does_not_cost_a_small_file_its_numbers(slip):
    assert drafted_column([slip, *(f"{n}.5" for n in range(30, 69))]).type == "numeric"


def test_unclear_numbers_are_set_aside_under_their_own_cause():
    draft = drafted(pd.DataFrame({"Outlay": [f"{n},{100 + n}" for n in range(10, 50)]}))
    assert "1,234" in draft.reasons["Outlay"].text


def test_a_full_stop_makes_no_new_point_on_a_scale():
    column = drafted_column([*picks(AGREEMENT), "Neutral."])
    assert (list(column.levels), column.aliases) == (AGREEMENT, {"Neutral": ("Neutral.",)})


def test_a_remark_typed_for_the_outcome_is_no_level_but_a_rare_class_is():
    outcomes = [*picks(["cut", "sprain"]), "fatal", "Zed went home"]
    column = drafted(pd.DataFrame({"outcome": outcomes}), "outcome").codebook.columns["outcome"]
    assert (column.levels, column.open) == (("cut", "fatal", "sprain"), False)


def test_na_beside_a_scale_is_no_answer_on_every_item_but_a_level_in_a_log():
    frame = pd.DataFrame({"a": [*picks(AGREEMENT), "N/A"], "b": picks(AGREEMENT, rows=121, seed=1)})
    for column in drafted(frame).codebook.columns.values():
        assert (column.type, column.missing) == ("ordinal", ("N/A",))
    assert "N/A" in drafted(frame, kind="log").codebook.columns["a"].levels


def test_y_and_n_are_yes_and_no():
    column = drafted_column([*picks(["Yes", "No"]), "Y", "n", "N"])
    assert (column.type, column.levels) == ("binary", ("No", "Yes"))
    assert column.aliases.keys() == {"No", "Yes"}


@pytest.mark.parametrize(("typo", "times"), [("Somtimes", 3), ("Sometime", 4), ("Somtimes", 12)])
def test_a_typo_of_a_step_leaves_the_scale_in_order_and_raises_a_doubt(typo, times):
    steps = ["Never", "Rarely", "Sometimes", "Often"]
    draft = drafted(pd.DataFrame({"Barriers": picks(steps) + [typo] * times}))
    column = draft.codebook.columns["Barriers"]
    assert (column.type, list(column.levels)) == ("ordinal", steps)
    assert column.aliases == {"Sometimes": (typo,)}
    assert typo in draft.reasons["Barriers"].check


def test_a_typo_takes_no_like_sounding_step_with_it():
    steps = ["Very unsafe", "Slightly unsafe", "Slightly safe", "Very safe"]
    column = drafted_column(picks(steps) + ["Very sfae"] * 3)
    assert (list(column.levels), column.aliases) == (steps, {"Very safe": ("Very sfae",)})


@pytest.mark.parametrize(
    ("common", "rare"),
    [(["Likely", "Very likely"], "Unlikely"), (["Low", "Medium", "High"], "Thigh")],
)
def test_a_rare_answer_that_is_a_word_of_its_own_is_no_typo(common, rare):
    column = drafted_column(picks(common) + [rare] * 3)
    assert rare in column.levels


def test_household_income_is_background_and_a_line_break_is_not_wording():
    header = "Think of today. <br><br>Was it safe?"
    incomes = picks(["$0 - $24,999", "$25,000 - $49,999", "$50,000+"])
    frame = pd.DataFrame({header: picks(["Yes", "No"], seed=1), "Household Income": incomes})
    book = drafted(frame).codebook
    assert book.variables["Household Income"].is_background
    assert book.variables[header].wording == "Think of today. Was it safe?"

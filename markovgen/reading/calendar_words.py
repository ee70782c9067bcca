"""Words for months, days and columns of time, in the languages that exports most often use."""

import re

from markovgen.reading.quoting import folded

_MONTH_NAMES = (
    "jan january januar jän jänner janv janvier ene enero janeiro gen gennaio januari",
    "feb february februar févr fév février febrero fev fevereiro febbraio februari",
    "mar march mär mrz märz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo maio mag maggio mei maj",
    "jun june juni juin junio junho giu giugno",
    "jul july juli juil juillet julio julho lug luglio",
    "aug august août ago agosto augustus augusti",
    "sep sept september septembre septiembre set setembro settembre",
    "oct october okt oktober octobre octubre out outubro ott ottobre",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dezembro dicembre",
)
MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for spelling in (name, folded(name))
}

_ROLE_NAMES = {
    "year": "year yr yyyy yy jahr annee ano anno jaar 年",
    "quarter": "quarter qtr quartal trimestre",
    "month": "month mon mo mm monat mois mes mese maand 月",
    "week": "week wk woche kw semaine semana",
    "yearday": "doy dayofyear yday jday",
    "day": "day dy dd da tag jour dia giorno dag 日",
    "hour": "hour hr hh stunde heure hora ora",
    "minute": "minute min mn mi minuto",
    "second": "second sec ss",
    "date": "date dates datum data fecha datetime timestamp dt ds ts period periode yyyymm yyyymmdd yearmonth "
    "epoch unix unixtime дата 日付 日期 날짜",
    "step": "time t step timestep zeit temps tiempo tempo",
    "counter": "index id n no nr obs row rownames #",
}
_ROLES = {name: role for role, names in _ROLE_NAMES.items() for name in names.split()}
_HINTS = {"time", "when", "stamp", "season", "seas", "year", "quarter", "month", "week", "period", "zeit", "zeitpunkt"}


def _words(name: str) -> list[str]:
    """Without a unit in brackets, and with camelCase taken apart."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[(\[].*", " ", name[:100])
    return re.findall(r"[^\W_]+|^#$", folded(spaced))


def hints_at_time(name: str) -> bool:
    """Weaker than a role: `obs_time` may be the row's time, or something measured."""
    return bool(_HINTS.intersection(_words(name)))


def names_a_cutoff(name: str) -> bool:
    """The last time that a forecast of a rolling backtest could see."""
    return "".join(_words(name)) == "cutoff"


def role(name: str) -> str | None:
    """What a column's name says it holds: a part of a date, a whole date, a step or a row counter."""
    words = _words(name)
    if "".join(words) in _ROLES:
        return _ROLES["".join(words)]
    return "date" if {"date", "datum", "timestamp", "datetime", "fecha"} & set(words) else None

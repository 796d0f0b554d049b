"""Words that name columns. Where a header and the cells under it are all words, only their meaning tells them apart."""

import re
import unicodedata

# By language. None of these is likely to be all that a person's cell says.
_NAMING = {
    "English": """
        name surname forename firstname lastname fullname username nickname initials first last id identifier uid
        uuid guid ref reference code number index row column col var variable field feature attribute label category
        class group subgroup type kind subtype level status state flag value val score result outcome target
        response answer question item text note notes comment remark description details summary message reason
        source title word term tag token string hash md sha url age sex gender race ethnicity nationality
        citizenship religion language marital qualification occupation job profession employer employment workclass
        sector role department dept division company organisation organization relationship household income salary
        wage address city town county country region district province municipality borough postcode zip zipcode
        location place area zone site birthplace hometown residence email phone telephone tel contact date time
        datetime timestamp year month weekday dob birth birthday born period duration season visit admission
        discharge diagnosis diagnoses dx icd disease illness condition symptom treatment procedure drug medication
        dose specialty cohort arm severity stage smoking height weight length width size bmi amount quantity count
        cost rate rating account product model channel segment tier plan method mode colour color shape species pet
        hobby vehicle genre subject participant respondent person event activity priority preference choice option
        mrn ssn foo
    """,
    "German": """
        vorname nachname geschlecht ort wohnort stadt strasse adresse anschrift plz bundesland beruf diagnose krankheit
        geburtsdatum datum familienstand telefon nummer gruppe kategorie abteilung farbe bemerkung raucher kunde wert
    """,
    "French": """
        nom prenom sexe pays commune departement metier emploi maladie diagnostic traitement naissance courriel
        groupe categorie statut etat couleur commentaire fumeur identifiant nationalite
    """,
    "Spanish and Portuguese": """
        nombre apellido apellidos sexo genero edad ciudad pais provincia municipio direccion domicilio correo telefono
        ocupacion profesion enfermedad diagnostico tratamiento fecha estado grupo tipo categoria codigo nome sobrenome
        apelido idade cidade endereco morada telefone profissao doenca bairro regiao
    """,
    "Italian and Romanian": """
        cognome sesso citta comune paese regione indirizzo professione malattia diagnosi stato nume prenume oras judet
    """,
    "Dutch and Nordic": """
        naam voornaam achternaam geslacht leeftijd woonplaats plaats stad gemeente adres beroep ziekte namn fornamn
        efternamn kon alder kommun yrke diagnos navn fornavn etternavn efternavn kjønn køn kommune nafn nimi etunimi
        sukunimi sukupuoli kaupunki kunta ammatti osoite diagnoosi eesnimi perekonnanimi sugu
    """,
    "Central Europe": """
        imie nazwisko nazwa płec wiek miasto zawod choroba diagnoza rozpoznanie jmeno prijmeni pohlavi mesto meno
        priezvisko ime prezime priimek spol vezeteknev keresztnev varos foglalkozas vardas pavarde lytis miestas
    """,
    "Turkish, Indonesian, Vietnamese, Swahili, Welsh": """
        adı soyad soyadı isim cinsiyet yas sehir meslek tanı nama kelamin alamat pekerjaan umur jina jinsia enw tuoi
    """,
    "Cyrillic and Greek": """
        имя фамилия отчество фио пол возраст город адрес страна регион профессия диагноз телефон дата прізвище стать
        місто діагноз име презиме град όνομα επώνυμο φύλο ηλικία πόλη διεύθυνση επάγγελμα διάγνωση
    """,
    "Arabic, Persian, Hebrew, Hindi, Bengali, Thai": """
        اسم الاسم اللقب الجنس العمر المدينة العنوان المهنة التشخيص نام جنسیت شهر שם מין גיל עיר כתובת אבחנה
        नाम उपनाम लिंग आयु शहर पता নাম ชื่อ นามสกุล เพศ อายุ จังหวัด ที่อยู่
    """,
    "Chinese, Japanese, Korean": """
        姓名 名字 姓 名 性别 性別 年龄 年齢 年齡 城市 地区 地址 职业 職業 诊断 診断 診斷 疾病 民族 电话 编号 类别
        氏名 名前 住所 都道府県 都市 地域 病名 이름 성명 성별 나이 주소 도시 지역 직업 진단
    """,
}
# These name columns too, but are also surnames, places, jobs or answers.
_ALSO_VALUES = """
    patient doctor nurse carer student teacher employee manager customer client member user owner author driver parent
    mother father spouse partner smoker hospital clinic school team unit home work day week price pay grade rank
    land ville alter rue kota bar cause test blood data given family full middle
    cat allergy medicine therapy discharged admitted sport food fruit animal education insurance industry village
    mobile mail letter ward street key brand nev ad
"""
_LINKING = {"of", "at", "in", "the", "de", "du", "di", "da", "no", "nr"}


def words(text: str) -> list[str]:
    """Without case, accents or digits: "homeTown" and "HOME_TOWN2" are both "home" and "town"."""
    spaced = unicodedata.normalize("NFKD", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    kept = (each for each in spaced if not unicodedata.category(each).startswith("M"))
    return "".join(each if each.isalpha() else " " for each in kept).split()


_DOUBTFUL = frozenset(words(_ALSO_VALUES))
_SURE = frozenset(words(" ".join(_NAMING.values()))) - _DOUBTFUL
_COMPOUND = re.compile(r".{3,}(name|naam|namn|navn|nimi|nummer|datum|code|type|status|gruppe|group)")
_LONGEST_NAME = 5  # In words.
_COULD_BE_A_VALUE, _KNOWN_IN_PART = 0.5, 0.35


def _is_sure(word: str) -> bool:
    return word in _SURE or (len(word) > 4 and word.removesuffix("s") in _SURE) or bool(_COMPOUND.fullmatch(word))


def naming(name: str, cells: list[str]) -> float:
    """1 if this is a usual name for a column, less if it could be a value, as "Price" or "Kansas City" can."""
    own, below = [word for word in words(name) if word not in _LINKING], {w for cell in cells for w in words(cell)}
    # "Street" says nothing over other streets.
    known = [word for word in own if word not in below and (_is_sure(word) or word in _DOUBTFUL)]
    if not known or len(own) > _LONGEST_NAME:
        return 0
    if known == own:
        return 1 if any(map(_is_sure, known)) else _COULD_BE_A_VALUE
    return 1 if known[-1] == own[-1] == "name" else _KNOWN_IN_PART

from kettle import Kettle


def check_boil():
    assert Kettle().boil() == 100

# Loads whose results are used at once, and code that repeats itself.
class Account(object):
    credit: int = 0
    debit: int = 0
    rate: int = 1

    def settle(self: "Account", day: int) -> int:
        self.credit = self.credit + day
        self.debit = self.debit + 3
        return self.rate + day

class Loan(Account):
    def settle(self: "Loan", day: int) -> int:
        self.debit = self.debit + day
        self.credit = self.credit - 1
        return self.rate - day

def grade(account: Account) -> int:
    if account.credit > account.debit:
        print("ahead")
        print(account.credit)
        print(account.debit)
        return account.rate
    elif account.credit < 0:
        print("overdrawn")
        print(account.credit)
        print(account.debit)
        return account.rate
    return 0

def weekday(day: int) -> str:
    if day == 0:
        return "Monday"
    elif day == 1:
        print(day)
        return "Tuesday"
    elif day == 2:
        return "Wednesday"
    elif day == 3:
        return "Thursday"
    elif day == 4:
        return "Friday"
    elif day == 5:
        return "Saturday"
    elif day == 6:
        return "Sunday"
    return "none"

first: Account = None
second: Account = None
day: int = 0
total: int = 0
first = Account() if len(input()) == 0 else Loan()
second = Loan() if len(input()) == 0 else Account()
while day < 500:
    total = total + first.settle(day) + second.settle(day)
    day = day + 1
print(total + grade(first) + grade(second))
print(first.credit * second.rate + first.debit * second.rate)
print(first.credit * second.rate - second.debit * first.rate)
for day in [-1, 0, 1, 3, 6, 7]:
    print(weekday(day))

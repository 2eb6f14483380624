# References and integers are told apart however many attributes come before them.
class Wide(object):
    n0: int = 65536
    n1: int = 69632
    n2: int = 73728
    n3: int = 77824
    n4: int = 81920
    n5: int = 86016
    n6: int = 90112
    n7: int = 94208
    n8: int = 98304
    n9: int = 102400
    n10: int = 106496
    n11: int = 110592
    n12: int = 114688
    n13: int = 118784
    n14: int = 122880
    n15: int = 126976
    n16: int = 131072
    n17: int = 135168
    n18: int = 139264
    n19: int = 143360
    n20: int = 147456
    n21: int = 151552
    n22: int = 155648
    n23: int = 159744
    n24: int = 163840
    n25: int = 167936
    n26: int = 172032
    n27: int = 176128
    n28: int = 180224
    n29: int = 184320
    n30: int = 188416
    n31: int = 192512
    n32: int = 196608
    first: str = ""
    between: int = 0
    second: [int] = None

def fill(wide: Wide, number: int):
    wide.first = "no. " + "0123456789"[number % 10]
    wide.second = [number]

wide: Wide = None
number: int = 65536
changed: int = 0
wide = Wide()
while number < 131072:
    wide.between = number
    fill(wide, number)
    if wide.between != number or wide.second[0] != number:
        changed = changed + 1
    number = number + 32
print(changed)
print(wide.first)

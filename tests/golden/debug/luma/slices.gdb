set trace-commands on
set cycles off
print image[1..2, 6..7]
print image[*, 3, 0]
print image[5:][::4][1]
print/x image[7, 7, 1:]
print sum(image[0..1, 0..1, 2])
print count(image[*, *, 0] < image[*, *, 1])
print max(image[:3, 2, *])
set image[0, *, 1..2] = 0
print image[0]
watch -changes below[6..7, 0]
continue
last-write below[2..3, 4]

create table t (id int, y tinyint, i int, l bigint, f float, d double, m decimal(6,3), q decimal(38,10), s string, c char(4), dt date, ts timestamp)
row format delimited fields terminated by '|';
load data local inpath 'data/awkward_values.txt' into table t;
select id, round(d), round(d, 2), bround(d, 2), round(f), round(y, -1), bround(i, -1), round(s, 1) from t;
--> 1	3.0	2.68	2.68	0.0	-126	-2147483646	12.7
--> 2	0.0	0.0	0.0	1.6777216E7	126	2147483646	100.0
--> 3	NaN	NaN	NaN	NaN	0	0	NULL
--> 4	1.5E20	1.5E20	1.5E20	-3.0	-10	20	NULL
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, round(m, 2), bround(m, 2), bround(m), round(m, -2), round(m, 5), round(q, 9), floor(m), ceil(m), floor(d), ceil(f) from t;
--> 1	1000.00	1000.00	1000	1000	999.99500	10000000000000000000000000000.000000000	999	1000	2	1
--> 2	-0.01	0.00	0	0	-0.00500	-0.000000001	-1	0	0	16777216
--> 3	0.00	0.00	0	0	0.00000	0.000000000	0	0	0	0
--> 4	2.50	2.50	2	0	2.50000	3.000000000	2	3	9223372036854775807	-2
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, abs(y), abs(i), abs(m), abs(s), sign(m), sign(y), sqrt(y), ln(y), log(2, m), pow(y, 0.5), factorial(y) from t;
--> 1	127	2147483647	999.995	12.7	1	1.0	11.269427669584644	4.844187086458591	9.96577707116885	11.269427669584644	NULL
--> 2	128	-2147483648	0.005	100.0	-1	-1.0	NULL	NULL	NULL	NaN	NULL
--> 3	0	0	0.000	NULL	0	0.0	0.0	NULL	NULL	0.0	1
--> 4	7	25	2.500	NULL	1	-1.0	NULL	NULL	1.3219280948873624	NaN	NULL
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, hex(l), hex(s), bin(y), conv(y, 10, 16), conv(y, 10, -16), conv(s, 16, 10), shiftleft(y, 33), shiftrightunsigned(l, 60) from t;
--> 1	20000000000001	31322E37	1111111	7F	7F	18	254	0
--> 2	8000000000000000	316532	1111111111111111111111111111111111111111111111111111111110000000	FFFFFFFFFFFFFF80	-80	482	-256	8
--> 3	0	616263	0	0	0	2748	0	0
--> 4	3	323032302D30322D3239	1111111111111111111111111111111111111111111111111111111111111001	FFFFFFFFFFFFFFF9	-7	8224	-14	0
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, format_number(m, 2), format_number(l, 1), format_number(q, '#,####.00') from t;
--> 1	1,000.00	9,007,199,254,740,993.0	1,0000,0000,0000,0000,0000,0000,0000.00
--> 2	-0.00	-9,223,372,036,854,775,808.0	-.00
--> 3	0.00	0.0	.00
--> 4	2.50	3.0	3.00
--> 5	NULL	NULL	NULL
--# 5 rows
select format_number(2.675d, 2), format_number(0.125d, 2), format_number(-0.001d, 2), format_number(0.5d, '#.00'), format_number(-5, '0 \'#\''), format_number(12345.678d, '0.00E0'), format_number(0.00012d, '##0.#E00'), format_number(-3, '0.0;(0.0)');
--> 2.67	0.12	-0.00	.50	-5 #	1.23E4	120E-06	(3.0)
--# 1 rows
select id, hash(y, i, l), hash(f), hash(d), hash(m), hash(q), hash(s), hash(c), hash(dt), hash(ts), hash(array(id, i), map(id, s), struct(s, y)) from t;
--> 1	-2145264479	1036831949	644022272	30999848	-427198376	1509290	4066	19753	-487293376	-2053878680
--> 2	-123008	1266679808	-2147483648	-152	-145	50270	16892895	-1	2147483647	-2144307516
--> 3	0	2143289344	2146959360	0	0	96354	1	2932896	-1073955840	6063290
--> 4	-5949	-1071644672	1588095590	776	93	131640801	2530	18321	395733600	-428061624
--> 5	0	0	0	0	0	0	0	0	0	149110
--# 5 rows
select id, asin(f), acos(d), pow(1, d), round(l * 1D, -15), round(d * 1000, -1), bround(y + 0.5D) from t;
--> 1	0.10016742265918284	NaN	1.0	9.0E15	2680.0	128.0
--> 2	NaN	1.5707963267948966	1.0	-9.223E18	0.0	-128.0
--> 3	NaN	NaN	NaN	0.0	NaN	0.0
--> 4	NaN	NaN	1.0	0.0	1.5E23	-6.0
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, rand(42) from t;
--> 1	0.7275636800328681
--> 2	0.6832234717598454
--> 3	0.30871945533265976
--> 4	0.27707849007413665
--> 5	0.6655489517945736
--# 5 rows
select format_number(1, -1);
--# fails

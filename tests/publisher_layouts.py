"""A blind trial for ballotbench's file reader.

The layouts are recalled from the publishers named, not copied, and may differ from theirs in
detail. The figures and the pollsters are synthetic. The inputs and the expected values were
written without reading or running the reader.

RESULTS:   name -> (text, election, {unit: Democratic two-party share in points})
POLLS:     name -> (text, what the file does not say, [(unit, last day of fieldwork, dem, rep)])
FORECASTS: name -> (text, election, {unit: {"share": ..., "win_prob": ..., "call": ...}})
"""
# ruff: noqa: RUF001

RESULTS = {
    # Vote modes: Delaware has TOTAL beside its parts, Georgia only parts.
    "mit_county_modes.csv": (
        "year,state,state_po,county_name,county_fips,office,candidate,party,candidatevotes,"
        "totalvotes,version,mode\n"
        "2020,GEORGIA,GA,APPLING,13001,US PRESIDENT,JOSEPH R BIDEN JR,DEMOCRAT,610,7440,20220315,"
        "ABSENTEE\n"
        "2020,GEORGIA,GA,APPLING,13001,US PRESIDENT,JOSEPH R BIDEN JR,DEMOCRAT,1320,7440,"
        "20220315,ELECTION DAY\n"
        "2020,GEORGIA,GA,APPLING,13001,US PRESIDENT,DONALD J TRUMP,REPUBLICAN,940,7440,20220315,"
        "ABSENTEE\n"
        "2020,GEORGIA,GA,APPLING,13001,US PRESIDENT,DONALD J TRUMP,REPUBLICAN,4515,7440,20220315,"
        "ELECTION DAY\n"
        "2020,GEORGIA,GA,APPLING,13001,US PRESIDENT,JO JORGENSEN,LIBERTARIAN,55,7440,20220315,"
        "ELECTION DAY\n"
        "2020,DELAWARE,DE,KENT,10001,US PRESIDENT,JOSEPH R BIDEN JR,DEMOCRAT,43000,83100,"
        "20220315,TOTAL\n"
        "2020,DELAWARE,DE,KENT,10001,US PRESIDENT,JOSEPH R BIDEN JR,DEMOCRAT,21000,83100,"
        "20220315,ABSENTEE\n"
        "2020,DELAWARE,DE,KENT,10001,US PRESIDENT,DONALD J TRUMP,REPUBLICAN,40100,83100,20220315,"
        "TOTAL\n"
        "2020,DELAWARE,DE,KENT,10001,US PRESIDENT,DONALD J TRUMP,REPUBLICAN,6200,83100,20220315,"
        "ABSENTEE\n",
        2020,
        {
            "GA": 26.1341,
            "DE": 51.7449,
        },
    ),
    # Fusion lines count for the nominee.
    "mit_state_fusion.csv": (
        '"year","state","state_po","state_fips","state_cen","state_ic","office","candidate",'
        '"party_detailed","writein","candidatevotes","totalvotes","version","notes",'
        '"party_simplified"\n'
        '2016,"NEW YORK","NY",36,21,13,"US PRESIDENT","CLINTON, HILLARY","DEMOCRAT",FALSE,'
        '4210000,7490000,20210113,NA,"DEMOCRAT"\n'
        '2016,"NEW YORK","NY",36,21,13,"US PRESIDENT","TRUMP, DONALD J.","REPUBLICAN",FALSE,'
        '2610000,7490000,20210113,NA,"REPUBLICAN"\n'
        '2016,"NEW YORK","NY",36,21,13,"US PRESIDENT","TRUMP, DONALD J.","CONSERVATIVE",FALSE,'
        '305000,7490000,20210113,NA,"OTHER"\n'
        '2016,"NEW YORK","NY",36,21,13,"US PRESIDENT","CLINTON, HILLARY","WORKING FAMILIES",'
        'FALSE,150000,7490000,20210113,NA,"OTHER"\n'
        '2016,"NEW YORK","NY",36,21,13,"US PRESIDENT","JOHNSON, GARY","INDEPENDENCE",FALSE,'
        '135000,7490000,20210113,NA,"OTHER"\n'
        '2016,"NEW YORK","NY",36,21,13,"US PRESIDENT","BLANK VOTE",NA,FALSE,80000,7490000,'
        '20210113,NA,"OTHER"\n'
        '2016,"OHIO","OH",39,31,24,"US PRESIDENT","TRUMP, DONALD J.","REPUBLICAN",FALSE,2790000,'
        '5270000,20210113,NA,"REPUBLICAN"\n'
        '2016,"OHIO","OH",39,31,24,"US PRESIDENT","CLINTON, HILLARY","DEMOCRAT",FALSE,2455000,'
        '5270000,20210113,NA,"DEMOCRAT"\n'
        '2016,"OHIO","OH",39,31,24,"US PRESIDENT",NA,NA,TRUE,25000,5270000,20210113,NA,"OTHER"\n',
        2016,
        {
            "NY": 59.9313,
            "OH": 46.8065,
        },
    ),
    # State and year only in the name; other offices, straight tickets, modes in columns.
    "openelections_20201103__mi__general__precinct.csv": (
        "county,precinct,office,district,party,candidate,votes,election_day,absentee\n"
        'Alger,"Burt Township, Precinct 1",Registered Voters,,,,820,,\n'
        'Alger,"Burt Township, Precinct 1",Straight Party,,DEM,Democratic Party,130,50,80\n'
        'Alger,"Burt Township, Precinct 1",President,,DEM,Joseph R. Biden,251,101,150\n'
        'Alger,"Burt Township, Precinct 1",President,,REP,Donald J. Trump,342,250,92\n'
        'Alger,"Burt Township, Precinct 1",President,,LIB,Jo Jorgensen,9,6,3\n'
        'Alger,"Burt Township, Precinct 1",U.S. Senate,,DEM,Gary Peters,238,95,143\n'
        'Alger,"Burt Township, Precinct 1",U.S. Senate,,REP,John James,355,255,100\n'
        'Alger,"Munising, Precinct 1",President,,DEM,Joseph R. Biden,604,204,400\n'
        'Alger,"Munising, Precinct 1",President,,REP,Donald J. Trump,533,380,153\n',
        2020,
        {
            "MI": 49.422,
        },
    ),
    # Republican first; counties to be summed.
    "tonmcg_2024_county_level.csv": (
        "state_name,county_fips,county_name,votes_gop,votes_dem,total_votes,diff,per_gop,per_dem,"
        "per_point_diff\n"
        "Delaware,10001,Kent County,42100,43900,87400,-1800,0.481693,0.502288,-0.020595\n"
        "Delaware,10003,New Castle County,91500,178200,274800,-86700,0.332969,0.648472,"
        "-0.315502\n"
        "Delaware,10005,Sussex County,80300,66400,148600,13900,0.540377,0.446837,0.093540\n"
        "Nevada,32003,Clark County,488000,526000,1031000,-38000,0.473327,0.510184,-0.036857\n"
        "Nevada,32031,Washoe County,129000,127500,262700,1500,0.491054,0.485344,0.005710\n",
        2024,
        {
            "DE": 57.4244,
            "NV": 51.4364,
        },
    ),
    # The state is only in the file's name; thousands are quoted.
    "pennsylvania_dos_official.csv": (
        '"Election Name","County Name","Office Name","District Name","Party Name",'
        '"Candidate Name","Votes","Yes Votes","No Votes","Election Day Votes","Mail Votes",'
        '"Provisional Votes"\n'
        '"2024 Presidential Election","ADAMS","President of the United States","Statewide",'
        '"Democratic","HARRIS, KAMALA D","19,200","0","0","11,100","8,000","100"\n'
        '"2024 Presidential Election","ADAMS","President of the United States","Statewide",'
        '"Republican","TRUMP, DONALD J","39,800","0","0","32,600","7,100","100"\n'
        '"2024 Presidential Election","ADAMS","President of the United States","Statewide",'
        '"Green","STEIN, JILL","410","0","0","220","90","100"\n'
        '"2024 Presidential Election","ALLEGHENY","President of the United States","Statewide",'
        '"Democratic","HARRIS, KAMALA D","421,500","0","0","251,400","170,000","100"\n'
        '"2024 Presidential Election","ALLEGHENY","President of the United States","Statewide",'
        '"Republican","TRUMP, DONALD J","288,300","0","0","236,200","52,000","100"\n'
        '"2024 Presidential Election","ADAMS","United States Senator","Statewide","Democratic",'
        '"CASEY, ROBERT P JR","18,700","0","0","10,700","7,900","100"\n'
        '"2024 Presidential Election","ADAMS","United States Senator","Statewide","Republican",'
        '"MCCORMICK, DAVID H","38,100","0","0","31,100","6,900","100"\n',
        2024,
        {
            "PA": 57.3231,
        },
    ),
    # The state is only in the file's name; modes in columns; another office.
    "north_carolina_sbe_results_pct.tsv": (
        "County\tElection Date\tPrecinct\tContest Group ID\tContest Type\tContest Name\tChoice\t"
        "Choice Party\tVote For\tElection Day\tEarly Voting\tAbsentee by Mail\tProvisional\t"
        "Total Votes\tReal Precinct\t\n"
        "WAKE\t11/05/2024\t01-01\t1393\tS\tUS PRESIDENT\tKamala D. Harris\tDEM\t1\t300\t900\t80\t"
        "0\t1280\tY\t\n"
        "WAKE\t11/05/2024\t01-01\t1393\tS\tUS PRESIDENT\tDonald J. Trump\tREP\t1\t210\t400\t20\t"
        "0\t630\tY\t\n"
        "WAKE\t11/05/2024\t01-01\t1393\tS\tUS PRESIDENT\tWrite-In (Miscellaneous)\t\t1\t4\t6\t1\t"
        "0\t11\tY\t\n"
        "WAKE\t11/05/2024\t01-01\t1016\tS\tNC GOVERNOR\tJosh Stein\tDEM\t1\t350\t980\t85\t0\t"
        "1415\tY\t\n"
        "WAKE\t11/05/2024\t01-01\t1016\tS\tNC GOVERNOR\tMark Robinson\tREP\t1\t150\t300\t12\t0\t"
        "462\tY\t\n"
        "ASHE\t11/05/2024\t03\t1393\tS\tUS PRESIDENT\tKamala D. Harris\tDEM\t1\t90\t260\t15\t0\t"
        "365\tY\t\n"
        "ASHE\t11/05/2024\t03\t1393\tS\tUS PRESIDENT\tDonald J. Trump\tREP\t1\t380\t790\t18\t0\t"
        "1188\tY\t\n",
        2024,
        {
            "NC": 47.5022,
        },
    ),
    # The state is only in the file's name; two header rows and a TOTALS row.
    "virginia_historical_elections_2020.csv": (
        'County/City,Ward,Pct,"Joseph Robinette Biden, Jr",Donald J. Trump,Jo Jorgensen,'
        "All Others,Total Votes Cast\n"
        ",,,Democratic,Republican,Libertarian,,\n"
        'Accomack County,,,"7,400","9,300",190,30,"16,920"\n'
        'Albemarle County,,,"41,800","21,100","1,000",250,"64,150"\n'
        'Alexandria City,,,"65,500","15,200","1,050",600,"82,350"\n'
        'TOTALS,,,"114,700","45,600","2,240",880,"163,420"\n',
        2020,
        {
            "VA": 71.5533,
        },
    ),
    # Two header rows, footnote marks, districts under their state.
    "wikipedia_results_by_state.csv": (
        "State or district,Biden/Harris Democratic,Biden/Harris Democratic,"
        "Biden/Harris Democratic,Trump/Pence Republican,Trump/Pence Republican,"
        "Trump/Pence Republican,Margin,Margin,Total votes\n"
        "State or district,Votes,%,EV,Votes,%,EV,Votes,%,Total votes\n"
        'Ala.,"860,000",37.39%,–,"1,410,000",61.30%,9,"−550,000",−23.91%,"2,300,000"\n'
        'D.C.,"310,000",91.18%,3,"20,000",5.88%,–,"290,000",85.29%,"340,000"\n'
        'Maine †,"430,000",53.09%,2,"355,000",43.83%,–,"75,000",9.26%,"810,000"\n'
        'ME-1,"262,000",59.55%,1,"163,000",37.05%,–,"99,000",22.50%,"440,000"\n'
        'ME-2,"168,000",45.41%,–,"192,000",51.89%,1,"−24,000",−6.49%,"370,000"\n'
        'N.Y.[p],"5,150,000",60.59%,29,"3,220,000",37.88%,–,"1,930,000",22.71%,"8,500,000"\n',
        2020,
        {
            "AL": 37.8855,
            "DC": 93.9394,
            "ME": 54.7771,
            "ME-1": 61.6471,
            "ME-2": 46.6667,
            "NY": 61.5293,
        },
    ),
    # Title rows, electoral votes before popular votes, footnotes.
    "fec_federal_elections_table_2.csv": (
        "2016 PRESIDENTIAL ELECTORAL AND POPULAR VOTE,,,,,,\n"
        ",,,,,,\n"
        "STATE,ELECTORAL VOTE,,POPULAR VOTE,,,\n"
        ",Trump (R),Clinton (D),Trump (R),Clinton (D),All Others,Total Vote\n"
        'AZ,11,,"1,240,000","1,170,000","160,000","2,570,000"\n'
        'CO,,9,"1,190,000","1,350,000","230,000","2,770,000"\n'
        'HI,,3**,"131,000","262,000","33,000","426,000"\n'
        'TX,36*,,"4,700,000","3,850,000","400,000","8,950,000"\n'
        ",,,,,,\n"
        "* Two Texas electors voted for other candidates.,,,,,,\n"
        "** One Hawaii elector voted for another candidate.,,,,,,\n",
        2016,
        {
            "AZ": 48.5477,
            "CO": 53.1496,
            "HI": 66.6667,
            "TX": 45.0292,
        },
    ),
    # Section rows, the last election's margin, starred names.
    "cook_popular_vote_tracker_2020.csv": (
        "state,called,final,dem_votes,rep_votes,other_votes,dem_percent,rep_percent,"
        "other_percent,dem_this_margin,dem_2016_margin,margin_shift,EV,stateid\n"
        "Key Battlegrounds,,,,,,,,,,,,,\n"
        'Arizona,D,Yes,"1,680,000","1,660,000","60,000",49.4%,48.8%,1.8%,0.6%,-3.6%,4.2%,11,AZ\n'
        'Florida*,R,Yes,"5,280,000","5,620,000","100,000",48.0%,51.1%,0.9%,-3.1%,-1.4%,-1.7%,29,'
        "FL\n"
        'Nebraska 2nd District,D,Yes,"175,000","156,000","9,000",51.5%,45.9%,2.6%,5.6%,-2.0%,'
        "7.6%,1,NE2\n"
        "Non-Battlegrounds,,,,,,,,,,,,,\n"
        'Vermont,D,Yes,"240,000","115,000","15,000",64.9%,31.1%,4.1%,33.8%,26.0%,7.8%,3,VT\n',
        2020,
        {
            "AZ": 50.2994,
            "FL": 48.4404,
            "NE-2": 52.8701,
            "VT": 67.6056,
        },
    ),
    # Two elections side by side; the party is the incumbent's.
    "downballot_by_district_2024.csv": (
        "District,Incumbent,Party,2024,,,2020,,\n"
        ",,,Harris,Trump,Margin,Biden,Trump,Margin\n"
        "ME-02,Member A,(D),44.1,54.0,-9.9,45.2,51.9,-6.7\n"
        "NE-01,Member B,(R),42.5,55.9,-13.4,43.6,54.0,-10.4\n"
        "NE-02,Member C,(R),51.8,46.6,5.2,52.4,45.5,6.9\n",
        2024,
        {
            "NE-1": 43.1911,
            "NE-2": 52.6423,
            "ME-2": 44.9541,
        },
    ),
    # Nested candidates, GOP for the party, a Senate race.
    "ap_elections_api.json": (
        '{"electionDate": "2024-11-05", "races": [\n'
        '{"officeID": "P", "officeName": "President", "raceTypeID": "G",'
        ' "reportingUnits": [{"statePostal": "WI", "stateName": "Wisconsin", "level": "state",'
        ' "candidates": [{"first": "Donald", "last": "Trump", "party": "GOP",'
        ' "voteCount": 1702000}, {"first": "Kamala", "last": "Harris", "party": "Dem",'
        ' "voteCount": 1661000}, {"first": "Jill", "last": "Stein", "party": "Grn",'
        ' "voteCount": 13000}]}]},\n'
        '{"officeID": "S", "officeName": "U.S. Senate", "raceTypeID": "G",'
        ' "reportingUnits": [{"statePostal": "WI", "stateName": "Wisconsin", "level": "state",'
        ' "candidates": [{"first": "Tammy", "last": "Baldwin", "party": "Dem",'
        ' "voteCount": 1680000}, {"first": "Eric", "last": "Hovde", "party": "GOP",'
        ' "voteCount": 1640000}]}]},\n'
        '{"officeID": "P", "officeName": "President", "raceTypeID": "G",'
        ' "reportingUnits": [{"statePostal": "MN", "stateName": "Minnesota", "level": "state",'
        ' "candidates": [{"first": "Kamala", "last": "Harris", "party": "Dem",'
        ' "voteCount": 1649000}, {"first": "Donald", "last": "Trump", "party": "GOP",'
        ' "voteCount": 1526000}]}]}\n'
        "]}\n",
        2024,
        {
            "WI": 49.3904,
            "MN": 51.937,
        },
    ),
}

POLLS = {
    # Average and result rows are not polls; dates lack a year.
    "realclearpolitics_state.csv": (
        "Poll,Date,Sample,MoE,Trump (R),Harris (D),Spread\n"
        "Final Results,--,--,--,49.8,48.6,Trump +1.2\n"
        "RCP Average,9/28 - 11/3,--,--,47.7,48.3,Harris +0.6\n"
        "Firm A*,11/1 - 11/3,869 LV,3.3,48,49,Harris +1\n"
        "Firm B/Firm C,10/28 - 11/1,800 LV,--,48,48,Tie\n"
        "Firm D (R),9/28 - 10/2,1079 RV,2.9,47,48,Harris +1\n",
        {"unit": "WI", "election": 2024},
        [
            ("WI", "2024-11-03", 49, 48),
            ("WI", "2024-11-01", 48, 48),
            ("WI", "2024-10-02", 48, 47),
        ],
    ),
    # Party subsamples stand beside the topline.
    "huffpost_pollster_national.tsv": (
        "Trump\tClinton\tOther\tUndecided\tpoll_slug\tsurvey_house\tstart_date\tend_date\t"
        "question_text\tsample_subpopulation\tobservations\tmargin_of_error\tmode\tpartisanship\t"
        "partisan_affiliation\n"
        "42.0\t46.0\t5.0\t7.0\tfirm-a-26001\tFirm A\t2016-11-01\t2016-11-04\t\tLikely Voters\t"
        "1200\t2.8\tLive Phone\tNonpartisan\tNone\n"
        "6.0\t88.0\t2.0\t4.0\tfirm-a-26001\tFirm A\t2016-11-01\t2016-11-04\t\t"
        "Likely Voters - Democrat\t430\t\tLive Phone\tNonpartisan\tNone\n"
        "85.0\t7.0\t3.0\t5.0\tfirm-a-26001\tFirm A\t2016-11-01\t2016-11-04\t\t"
        "Likely Voters - Republican\t380\t\tLive Phone\tNonpartisan\tNone\n"
        "44.0\t45.0\t\t11.0\tfirm-b-25970\tFirm B\t2016-10-27\t2016-10-31\t\tRegistered Voters\t"
        "950\t3.2\tInternet\tSponsor\tRep\n",
        {"unit": "US", "election": 2016},
        [
            ("US", "2016-11-04", 46, 42),
            ("US", "2016-10-31", 45, 44),
        ],
    ),
    # Footnote marks, en dashes, an event row, a range across New Year.
    "wikipedia_state_polls.csv": (
        "Poll source,Date(s) administered,Sample size[b],Margin of error,Donald Trump Republican,"
        "Joe Biden Democratic,Jo Jorgensen Libertarian,Other,Undecided\n"
        'Firm A[112],"Oct 29 – Nov 1, 2020","1,417 (LV)",± 3.2%,46%,50%,1%,1%[c],2%\n'
        'Firm B (R)[113][A],"October 23–27, 2020",800 (LV),–,48%[d],47%,2%,–,3%\n'
        ',"August 20, 2020",Democratic National Convention concludes,,,,,,\n'
        'Firm C[114],"Dec 28, 2019 – Jan 3, 2020",600 (RV),± 4%,44%,49%,–,–,7%\n',
        {"unit": "PA", "election": 2020},
        [
            ("PA", "2020-11-01", 50, 46),
            ("PA", "2020-10-27", 47, 48),
            ("PA", "2020-01-03", 49, 44),
        ],
    ),
    # An average row; the margin of error inside the sample; one date only.
    "270towin_state.csv": (
        "Source,Date,Sample,Harris,Trump,Other\n"
        "Average of 3 Polls†,,,47.3%,48.7%,-\n"
        'Firm A,11/04/2024,"1,112 LV ±2.9%",48%,49%,3%\n'
        "Firm B,11/02/2024,900 LV ±3.3%,47%,50%,3%\n"
        "Firm C,10/30/2024,750 RV,47%,47%,6%\n",
        {"unit": "GA"},
        [
            ("GA", "2024-11-04", 48, 49),
            ("GA", "2024-11-02", 47, 50),
            ("GA", "2024-10-30", 47, 47),
        ],
    ),
    # Raw figures beside adjusted ones; the model's date beside the poll's.
    "silver_bulletin_poll_list.csv": (
        "state,modeldate,pollster,startdate,enddate,samplesize,population,weight,influence,"
        "harris,trump,rfk,adjusted_harris,adjusted_trump,poll_id\n"
        "National,11/5/24,Firm A,10/30/24,11/2/24,2100,LV,1.21,1.10,49,47,,48.4,47.6,9001\n"
        "Michigan,11/5/24,Firm B,10/24/24,10/28/24,733,LV,0.94,0.71,48,46,2,48.3,46.9,9002\n"
        "NE-2,11/5/24,Firm C,9/24/24,9/26/24,500,RV,0.62,0.15,52,43,,51.5,43.8,9003\n",
        {},
        [
            ("US", "2024-11-02", 49, 47),
            ("MI", "2024-10-28", 48, 46),
            ("NE-2", "2024-09-26", 52, 43),
        ],
    ),
    # The nation is two dashes; the margin is the last column.
    "economist_all_polls.csv": (
        "state,pollster,sponsor,start.date,end.date,entry.date.time..et.,number.of.observations,"
        "population,mode,biden,trump,other,undecided,biden_margin\n"
        "--,Firm A,Paper A,10/25/2020,10/27/2020,10/28/2020 09:10,1365,lv,Online,53,43,2,2,10\n"
        "FL,Firm B,,10/23/2020,10/26/2020,10/28/2020 11:45,704,lv,Live Phone,48,47,,4,1\n"
        "IA,Firm C,,9/29/2020,10/2/2020,10/5/2020 08:00,600,rv,IVR/Online,45,48,3,4,-3\n",
        {},
        [
            ("US", "2020-10-27", 53, 43),
            ("FL", "2020-10-26", 48, 47),
            ("IA", "2020-10-02", 45, 48),
        ],
    ),
    # Date is the last day, without a year; the last election is a pseudo-poll.
    "electoral_vote_pres_polls.csv": (
        "Day,Len,State,EV,Dem,GOP,Ind,Date,,,,,,,,Pollster\n"
        "302.5,4,Arizona,11,47,49,,Oct 30,,,,,,,,Firm A-4\n"
        "271.0,3,Arizona,11,48,48,1,Sep 28,,,,,,,,Firm B-3\n"
        "1.0,1,Arizona,11,50,49,,Jan 01,,,,,,,,Election 2020-1\n"
        "297.0,5,New Hampshire,4,51,45,,Oct 25,,,,,,,,Firm C-5\n",
        {"election": 2024},
        [
            ("AZ", "2024-10-30", 47, 49),
            ("AZ", "2024-09-28", 48, 48),
            ("NH", "2024-10-25", 51, 45),
        ],
    ),
    # One row per answer; blank state is the nation; a match-up that never took place.
    "fivethirtyeight_president_polls.csv": (
        "poll_id,pollster,state,start_date,end_date,question_id,sample_size,population,cycle,"
        "office_type,election_date,stage,party,answer,candidate_name,pct\n"
        "801,Firm A,,10/28/24,10/31/24,2101,1500,lv,2024,U.S. President,11/5/24,general,DEM,"
        "Harris,Kamala Harris,48.0\n"
        "801,Firm A,,10/28/24,10/31/24,2101,1500,lv,2024,U.S. President,11/5/24,general,REP,"
        "Trump,Donald Trump,47.0\n"
        "801,Firm A,,10/28/24,10/31/24,2101,1500,lv,2024,U.S. President,11/5/24,general,GRE,"
        "Stein,Jill Stein,1.0\n"
        "802,Firm B,Maine CD-2,10/10/24,10/14/24,2102,480,lv,2024,U.S. President,11/5/24,general,"
        "REP,Trump,Donald Trump,50.5\n"
        "802,Firm B,Maine CD-2,10/10/24,10/14/24,2102,480,lv,2024,U.S. President,11/5/24,general,"
        "DEM,Harris,Kamala Harris,43.2\n"
        "803,Firm C,Nevada,7/22/24,7/24/24,2103,620,lv,2024,U.S. President,11/5/24,general,DEM,"
        "Harris,Kamala Harris,45.0\n"
        "803,Firm C,Nevada,7/22/24,7/24/24,2103,620,lv,2024,U.S. President,11/5/24,general,REP,"
        "Trump,Donald Trump,46.0\n"
        "803,Firm C,Nevada,7/22/24,7/24/24,2104,620,lv,2024,U.S. President,11/5/24,general,DEM,"
        "Newsom,Gavin Newsom,40.0\n"
        "803,Firm C,Nevada,7/22/24,7/24/24,2104,620,lv,2024,U.S. President,11/5/24,general,REP,"
        "Trump,Donald Trump,48.0\n",
        {},
        [
            ("US", "2024-10-31", 48.0, 47.0),
            ("ME-2", "2024-10-14", 43.2, 50.5),
            ("NV", "2024-07-24", 45.0, 46.0),
        ],
    ),
    # Newspaper dates and state names; a margin that names the leader.
    "new_york_times_poll_table.csv": (
        "Pollster,Sponsor,Geography,Conducted,Sample,Margin,Harris,Trump\n"
        'Firm A,Paper A,National,Oct. 29 - Nov. 2,"1,010 likely voters",Even,48%,48%\n'
        "Firm B,,Pa.,Oct. 24-27,812 likely voters,Trump +2,47%,49%\n"
        "Firm C,Paper B,N.C.,Sept. 17-21,682 registered voters,Harris +1,48%,47%\n",
        {"election": 2024},
        [
            ("US", "2024-11-02", 48, 48),
            ("PA", "2024-10-27", 47, 49),
            ("NC", "2024-09-21", 48, 47),
        ],
    ),
}

FORECASTS = {
    # One column per rating, electoral votes in brackets.
    "cook_ratings_2024.csv": (
        "Solid D,Likely D,Lean D,Toss Up,Lean R,Likely R,Solid R\n"
        "California (54),Virginia (13),Nebraska 02 (1),Arizona (11),,Texas (40),Alabama (9)\n"
        "Washington (12),Minnesota (10),,Pennsylvania (19),,Maine 02 (1),West Virginia (4)\n"
        "Vermont (3),,,Wisconsin (10),,,\n",
        2024,
        {
            "CA": {"call": 1},
            "WA": {"call": 1},
            "VT": {"call": 1},
            "VA": {"call": 1},
            "MN": {"call": 1},
            "NE-2": {"call": 1},
            "AZ": {"call": 0},
            "PA": {"call": 0},
            "WI": {"call": 0},
            "TX": {"call": -1},
            "ME-2": {"call": -1},
            "AL": {"call": -1},
            "WV": {"call": -1},
        },
    ),
    # Tilts; the last winner and the previous rating beside the rating.
    "inside_elections_ratings_2020.csv": (
        "State,Electoral Votes,2016 Winner,Previous Rating,Rating\n"
        "Florida,29,Trump,Toss-up,Tilt Democratic\n"
        "Ohio,18,Trump,Tilt Republican,Toss-up\n"
        "Texas,38,Trump,Lean Republican,Tilt Republican\n"
        "Michigan,16,Trump,Tilt Democratic,Lean Democratic\n"
        "Maine 2nd,1,Trump,Lean Republican,Toss-up\n"
        "Utah,6,Trump,Likely Republican,Solid Republican\n",
        2020,
        {
            "FL": {"call": 1},
            "OH": {"call": 0},
            "TX": {"call": -1},
            "MI": {"call": 1},
            "ME-2": {"call": 0},
            "UT": {"call": -1},
        },
    ),
    # The incumbent is the Republican; two model dates, of which the later counts.
    "fivethirtyeight_state_toplines.csv": (
        "cycle,branch,model,modeldate,candidate_inc,candidate_chal,candidate_3rd,state,tipping,"
        "winstate_inc,winstate_chal,voteshare_inc,voteshare_chal,voteshare_other,margin\n"
        "2020,President,polls-plus,11/3/2020,Trump,Biden,,Wisconsin,0.05,0.08,0.92,45.8,53.1,1.1,"
        "-7.3\n"
        "2020,President,polls-plus,11/3/2020,Trump,Biden,,Texas,0.02,0.64,0.36,50.5,48.4,1.1,"
        "2.1\n"
        "2020,President,polls-plus,11/2/2020,Trump,Biden,,Wisconsin,0.05,0.1,0.9,46.1,52.8,1.1,"
        "-6.7\n"
        "2020,President,polls-plus,11/2/2020,Trump,Biden,,Texas,0.02,0.67,0.33,50.8,48.1,1.1,"
        "2.7\n",
        2020,
        {
            "WI": {"share": 53.6906, "win_prob": 0.92},
            "TX": {"share": 48.9383, "win_prob": 0.36},
        },
    ),
    # One row per candidate; chances out of 100; a third party.
    "jhk_forecasts_output.csv": (
        "forecastDate,state,candidate,party,win,vote,p10,p90\n"
        "2020-11-03,Georgia,Joseph Biden,DEM,54.2,49.6,45.9,53.3\n"
        "2020-11-03,Georgia,Donald Trump,REP,45.8,49.0,45.3,52.7\n"
        "2020-11-03,Georgia,Jo Jorgensen,LIB,0,1.4,0.4,2.6\n"
        "2020-11-03,Idaho,Joseph Biden,DEM,0.4,36.0,32.1,39.9\n"
        "2020-11-03,Idaho,Donald Trump,REP,99.6,60.5,56.6,64.4\n"
        "2020-11-03,Idaho,Jo Jorgensen,LIB,0,3.5,1.5,5.6\n",
        2020,
        {
            "GA": {"share": 50.3043, "win_prob": 0.542},
            "ID": {"share": 37.3057, "win_prob": 0.004},
        },
    ),
    # The favourite's probability in place of the Democrat's.
    "decision_desk_hq_states.csv": (
        "State,Electoral Votes,Favorite,Win Probability\n"
        "Pennsylvania,19,Trump,53%\n"
        "Michigan,15,Harris,56%\n"
        "Florida,30,Trump,87%\n"
        "Nebraska CD-2,1,Harris,89%\n",
        2024,
        {
            "PA": {"win_prob": 0.47},
            "MI": {"win_prob": 0.56},
            "FL": {"win_prob": 0.13},
            "NE-2": {"win_prob": 0.89},
        },
    ),
    # FIPS locations; mean, quantiles and a pmf in one column.
    "hubverse_submission.csv": (
        "reference_date,target,location,output_type,output_type_id,value\n"
        "2024-11-04,dem_two_party_share,04,mean,NA,0.488\n"
        "2024-11-04,dem_two_party_share,04,quantile,0.05,0.441\n"
        "2024-11-04,dem_two_party_share,04,quantile,0.5,0.488\n"
        "2024-11-04,dem_two_party_share,04,quantile,0.95,0.535\n"
        "2024-11-04,winner,04,pmf,DEM,0.34\n"
        "2024-11-04,winner,04,pmf,REP,0.66\n"
        "2024-11-04,dem_two_party_share,55,mean,NA,0.505\n"
        "2024-11-04,dem_two_party_share,55,quantile,0.05,0.458\n"
        "2024-11-04,dem_two_party_share,55,quantile,0.5,0.505\n"
        "2024-11-04,dem_two_party_share,55,quantile,0.95,0.552\n"
        "2024-11-04,winner,55,pmf,DEM,0.57\n"
        "2024-11-04,winner,55,pmf,REP,0.43\n",
        2024,
        {
            "AZ": {"share": 48.8, "win_prob": 0.34},
            "WI": {"share": 50.5, "win_prob": 0.57},
        },
    ),
    # Lists inside strings; the party is in the question; a Senate market.
    "polymarket_gamma_markets.json": (
        "[\n"
        '{"id": "5001", "question": "Will a Democrat win Michigan Presidential Election?",'
        ' "endDate": "2024-11-05T12:00:00Z", "outcomes": "[\\"Yes\\", \\"No\\"]",'
        ' "outcomePrices": "[\\"0.585\\", \\"0.415\\"]", "volume": "812345.6"},\n'
        '{"id": "5002", "question": "Will a Republican win Michigan Presidential Election?",'
        ' "endDate": "2024-11-05T12:00:00Z", "outcomes": "[\\"Yes\\", \\"No\\"]",'
        ' "outcomePrices": "[\\"0.415\\", \\"0.585\\"]", "volume": "812345.6"},\n'
        '{"id": "5003", "question": "Will a Republican win Georgia Presidential Election?",'
        ' "endDate": "2024-11-05T12:00:00Z", "outcomes": "[\\"Yes\\", \\"No\\"]",'
        ' "outcomePrices": "[\\"0.66\\", \\"0.34\\"]", "volume": "812345.6"},\n'
        '{"id": "5004", "question": "Will a Democrat win Georgia Presidential Election?",'
        ' "endDate": "2024-11-05T12:00:00Z", "outcomes": "[\\"Yes\\", \\"No\\"]",'
        ' "outcomePrices": "[\\"0.34\\", \\"0.66\\"]", "volume": "812345.6"},\n'
        '{"id": "5005", "question": "Will a Democrat win Michigan US Senate Election?",'
        ' "endDate": "2024-11-05T12:00:00Z", "outcomes": "[\\"Yes\\", \\"No\\"]",'
        ' "outcomePrices": "[\\"0.77\\", \\"0.23\\"]", "volume": "812345.6"}\n'
        "]\n",
        2024,
        {
            "MI": {"win_prob": 0.585},
            "GA": {"win_prob": 0.34},
        },
    ),
    # Dollar prices; the state inside a question; the closing price counts.
    "predictit_market_prices.csv": (
        "MarketName,ContractName,Date,OpenSharePrice,CloseSharePrice,TradeVolume\n"
        "Which party will win Arizona in the 2020 presidential election?,Democratic,"
        "11/2/2020 12:00:00 AM,$0.55,$0.53,41200\n"
        "Which party will win Arizona in the 2020 presidential election?,Republican,"
        "11/2/2020 12:00:00 AM,$0.47,$0.47,38800\n"
        "Which party will win West Virginia in the 2020 presidential election?,Republican,"
        "11/2/2020 12:00:00 AM,$0.96,$0.97,2100\n"
        "Which party will win West Virginia in the 2020 presidential election?,Democratic,"
        "11/2/2020 12:00:00 AM,$0.05,$0.03,1750\n",
        2020,
        {
            "AZ": {"win_prob": 0.53},
            "WV": {"win_prob": 0.03},
        },
    ),
    # Row names, lower-case states, scientific notation, last election's share.
    "student_r_write_csv.csv": (
        '"","state","electors","D_pv2p_lag1","pred_D_pv2p","lwr","upr","prob_harris_win"\n'
        '"1","north carolina",16,49.2,48.91342,44.6,53.22684,0.311\n'
        '"2","new mexico",5,55.4,54.20718,49.9,58.51436,0.972\n'
        '"3","wyoming",3,27.7,28.4466,24.1,32.7932,1e-04\n'
        '"4","district of columbia",3,94.3,92.75101,88.4,97.10202,1\n',
        2024,
        {
            "NC": {"share": 48.91342, "win_prob": 0.311},
            "NM": {"share": 54.20718, "win_prob": 0.972},
            "WY": {"share": 28.4466, "win_prob": 0.0001},
            "DC": {"share": 92.75101, "win_prob": 1.0},
        },
    ),
}

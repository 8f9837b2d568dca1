# What the ground truth and the safety zone of the same stamp leave unsaid: whose each capsule is,
# where things are, and how far the robot's programme has got.

std_msgs/Header header

string[] people    # those who are there
uint32[] capsules  # how many of the ground truth's capsules belong to each

string[] things    # doors, and parts that are there
float64[] poses    # twelve numbers each: a 3x4 matrix, row by row

bool dwelling      # the programme has the arm stand still
bool carrying
bool finished
float64 cycles
uint32 step        # of the programme, from 0
string[] doors
float64[] openings # the share by which each is open

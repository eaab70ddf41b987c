# Needs: apt-get install g++ make libboost-graph-dev liblemon-dev
CXXFLAGS = -O3 -DNDEBUG
CPPFLAGS = -I../../plugins/command
LDLIBS   = -llemon
DRIVERS  = boost_maxflow lemon_maxflow lemon_mincost

all: $(DRIVERS)

$(DRIVERS): %: %.cpp heap.h
	$(LINK.cc) $< $(LDLIBS) -o $@

clean:
	rm -f $(DRIVERS)

.PHONY: all clean

; taxi.rules for CLIPS 6.30. clips_driver.cpp asserts and retracts the facts and supplies `distance` and `report`.
; It fills slots by position, so keep their order. Joins on a shared variable (?taxi, ?cell) are hashed.

; Any record, for its own step only: a rule over one record needs no window.
(deftemplate arrival (slot id) (slot lon) (slot lat))
; pat_001 (20 s), filed under the grid cell that holds it.
(deftemplate recent (slot id) (slot taxi) (slot lon) (slot lat) (slot speed) (slot cell))
; The newest member of pat_001, for its own step only, once per grid cell within its reach.
(deftemplate probe (slot id) (slot taxi) (slot lon) (slot lat) (slot speed) (slot cell))
; pat_1 (48 s).
(deftemplate track (slot id) (slot taxi) (slot lon) (slot lat))
; pat_A to pat_I (48 s): one fact per area that holds the record.
(deftemplate in (slot id) (slot taxi) (slot area))

(defrule rule_00
  (arrival (id ?a) (lon ?x) (lat ?y&:(not (and (<= 112.0 ?x 116.0) (<= 20.0 ?y 24.0)))))
  => (report rule_00 ?a))

(defrule rule_01
  (probe (cell ?cell) (id ?a) (taxi ?taxi) (lon ?x) (lat ?y) (speed ?s))
  (recent (cell ?cell) (id ?b) (taxi ~?taxi) (lon ?u) (lat ?v) (speed ?t))
  (test (and (> (abs (- ?s ?t)) 50) (<= (distance ?x ?y ?u ?v) 0.001)))
  => (report rule_01 ?a ?b) (report rule_01 ?b ?a))

(defrule rule_1
  (track (taxi ?taxi) (id ?a) (lon ?x) (lat ?y))
  (track (taxi ?taxi) (id ?b&:(< ?b ?a)) (lon ?u) (lat ?v))
  (test (> (distance ?x ?y ?u ?v) 0.025))
  => (report rule_1 ?a ?b) (report rule_1 ?b ?a))

(defrule rule_in_AC (in (area A) (taxi ?taxi) (id ?a)) (not (in (area C) (taxi ?taxi))) => (report rule_in_AC ?a))
(defrule rule_in_BC (in (area B) (taxi ?taxi) (id ?a)) (not (in (area C) (taxi ?taxi))) => (report rule_in_BC ?a))
(defrule rule_in_DF (in (area D) (taxi ?taxi) (id ?a)) (not (in (area F) (taxi ?taxi))) => (report rule_in_DF ?a))
(defrule rule_in_EF (in (area E) (taxi ?taxi) (id ?a)) (not (in (area F) (taxi ?taxi))) => (report rule_in_EF ?a))
(defrule rule_equal_GI1 (in (area G) (taxi ?taxi) (id ?a)) (not (in (area I) (taxi ?taxi))) => (report rule_equal_GI1 ?a))
(defrule rule_equal_GI2 (in (area I) (taxi ?taxi) (id ?a)) (not (in (area G) (taxi ?taxi))) => (report rule_equal_GI2 ?a))

(defrule rule_dis_FC (in (area F) (taxi ?taxi) (id ?a)) (in (area C) (taxi ?taxi) (id ?b)) => (report rule_dis_FC ?a ?b))
(defrule rule_dis_GE (in (area G) (taxi ?taxi) (id ?a)) (in (area E) (taxi ?taxi) (id ?b)) => (report rule_dis_GE ?a ?b))
(defrule rule_dis_AG (in (area A) (taxi ?taxi) (id ?a)) (in (area G) (taxi ?taxi) (id ?b)) => (report rule_dis_AG ?a ?b))
(defrule rule_dis_BH (in (area B) (taxi ?taxi) (id ?a)) (in (area H) (taxi ?taxi) (id ?b)) => (report rule_dis_BH ?a ?b))

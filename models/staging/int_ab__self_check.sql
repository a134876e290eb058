-- The dialect's macros on known inputs. int_ab__config stops the run if an answer is not the one expected.
{{ (ab_list_text_checks() + ab_list_number_checks() + ab_list_time_checks()) | join('\nunion all\n') }}
